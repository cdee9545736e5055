"""Reads tasks as people have them: folders of cases, contest packages, samples, zips."""
