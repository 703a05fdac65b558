"""`goap mcp`: the planner as tools for an agent. The command is its only public interface."""
