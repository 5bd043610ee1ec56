"""The commands as functions. They take the same KEY=VALUE settings, and return plain values.

Each imports what it needs when called, so that `import hlv` stays instant.
"""
