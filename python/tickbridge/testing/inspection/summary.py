"""A survey as plain data: what `--json` prints, and the text is made from."""

from dataclasses import asdict
from typing import Any

from tickbridge.running.isolation.stops import stops_json
from tickbridge.testing.inspection.ranges import BehaviorRanges, SensorRange
from tickbridge.testing.inspection.survey import Survey

VERSION = 1


def summarise(survey: Survey) -> dict[str, Any]:
    tick_time = survey.stopwatch.tick_time()
    return {
        "version": VERSION,
        "exchanges": survey.exchanges,
        "agent_steps": survey.agent_steps,
        "behaviors": {name: _behavior(ranges) for name, ranges in survey.behaviors.items()},
        "tick_seconds": asdict(tick_time) if tick_time else None,
        "stopped": stops_json(survey.stopped),
        "findings": [
            {"severity": "error" if finding.is_error else "warning", **asdict(finding)}
            for finding in survey.findings
        ],
    }


def _behavior(ranges: BehaviorRanges) -> dict[str, Any]:
    spec = ranges.spec
    episodes = ranges.terminated + ranges.truncated
    return {
        "agents": len(ranges.agents),
        "agent_steps": ranges.agent_steps,
        "continuous_actions": spec.continuous_actions,
        "discrete_branches": list(spec.discrete_branches),
        "action_order": spec.action_order,
        "sensors": {sensor.spec.name: _sensor(sensor) for sensor in ranges.sensors},
        "rewards": {
            "count": ranges.rewards,
            "nonzero": ranges.nonzero_rewards,
            "least": ranges.least_reward if ranges.rewards else None,
            "greatest": ranges.greatest_reward if ranges.rewards else None,
        },
        "terminated": ranges.terminated,
        "truncated": ranges.truncated,
        "mean_return": ranges.total_return / episodes if episodes else None,
    }


def _sensor(sensor: SensorRange) -> dict[str, Any]:
    spec, seen = sensor.spec, sensor.count > 0
    return {
        "kind": spec.kind,
        "dtype": spec.dtype,
        "shape": list(spec.shape),
        "stack": spec.stack,
        "least": float(sensor.least.min()) if seen else None,
        "greatest": float(sensor.greatest.max()) if seen else None,
        "mean": sensor.mean if seen else None,
        "values": sensor.least.size,
        "constant_values": int(sensor.constant.sum()),
    }
