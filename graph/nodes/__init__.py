"""The nodes: each calls a tool and records what happened."""
