"""The results of a game without the driver, which only recordings can show."""

from dataclasses import replace

from tickbridge.testing.explore.agent.executor import AgentExecutor
from tickbridge.testing.explore.results import Exploration, ExploreFinding


def as_played_by_agent(result: Exploration, executor: AgentExecutor) -> Exploration:
    """Leaves out the routes and the names of actions, which mean nothing to a person there."""

    def recorded(finding: ExploreFinding) -> ExploreFinding:
        if finding.tick is None:
            return finding
        exchange = 1 + round(finding.tick * executor.exchanges_a_tick)
        return replace(finding, exchange=exchange, steps=(), route=None)

    return replace(
        result,
        pressed=[],
        findings=list(map(recorded, result.findings)),
        unconfirmed=list(map(recorded, result.unconfirmed)),
        levels=[replace(level, route=None) for level in result.levels],
        coverage=None,
    )
