"""From the facts that periods send to one checked value for each time, and what is worked out from those."""
