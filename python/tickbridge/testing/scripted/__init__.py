"""Scripted tests: locators, actions that wait for them, `expect`, and the page of a failure."""
