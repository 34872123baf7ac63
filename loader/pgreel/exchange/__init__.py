"""The files that users hand in and take away: tables, shot lists, topics, runs and timelines."""
