@tool
extends RandomNumberGenerator
