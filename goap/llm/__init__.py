"""The language model's two jobs: reading goals, and steps that symbols cannot express.

A reply is untrusted input. Only `provider` imports litellm, and only when a call is made.
"""
