"""What a run works on: one program, or a project. Nodes and strategies never ask which."""
