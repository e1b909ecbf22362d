"""From the containers that users pass to tables and targets."""
