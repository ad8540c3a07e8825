"""Statistical disclosure control: the boundary between raw counts and what measures may read and publish.

A group is *small* if it has some people, but fewer than the `min_group` setting. No published number may reveal the
outcomes of a small group, either directly or by subtraction from other published numbers.
"""
