"""The files that training settings name, on their way to a cluster's nodes."""

from collections.abc import Mapping
from typing import Any

from tickbridge.running.cluster import Shipment


def ship_settings(chosen: Mapping[str, Any], shipment: Shipment) -> dict[str, Any]:
    """Adds the files of checked settings to the shipment, and returns the settings for a node."""
    sent = dict(chosen)
    for key in ("saves", "init_from"):
        if sent.get(key):
            sent[key] = shipment.path(sent[key])
    if "demos" in sent:
        sent["demos"] = [shipment.path(each) for each in sent["demos"]]
    if "policies" in sent:
        sent["policies"] = {name: shipment.policy(s) for name, s in sent["policies"].items()}
    if "behaviors" in sent:
        sent["behaviors"] = {n: ship_settings(s, shipment) for n, s in sent["behaviors"].items()}
    return sent
