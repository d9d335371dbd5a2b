"""The solver instantiated: shapes, full types and the classic analyses."""
