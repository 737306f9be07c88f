"""Turns what earlier versions recorded into what today's game can be compared with."""

from dataclasses import replace

from tickbridge.recording.reader import Block

# In version 0.1, `explore` added an agent to a Godot game. Its last action was this one.
_CLICK = "tickbridge.click"
_SEARCH_SENSOR = "situation"


def as_replayed(block: Block) -> Block:
    """That agent also told its search what to make of each moment, which is no part of the game."""
    spec, engine, batch = block
    if not any(name == _CLICK for name, _, _ in spec.action_order):
        return block
    sensors = tuple(sensor for sensor in spec.sensors if sensor.name != _SEARCH_SENSOR)
    obs, last_obs = (
        {sensor.name: rows.obs[sensor.name] for sensor in sensors} for rows in (batch, batch.ended)
    )
    batch = replace(batch, obs=obs, ended=replace(batch.ended, obs=last_obs))
    return Block(replace(spec, sensors=sensors), engine, batch)
