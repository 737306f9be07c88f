"""`train --cluster`: the nodes play, and this process learns.

Play goes in rounds. Each collector gets the latest weights, plays its share of a rollout in a game
of its own, and sends that back. One update then learns from all the shares.
"""
