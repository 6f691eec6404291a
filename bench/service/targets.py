"""What the service must show."""

from bench.figures import Figure as Figure
from bench.figures import present as present
from bench.systems import Configuration

BUILT_IN, NETWORKS = Configuration.BUILT_IN, Configuration.NETWORKS

SOAK_HOURS = {BUILT_IN: 24.0, NETWORKS: 4.0}
GROWTH_MB = 20.0
PEAK_MB = {BUILT_IN: 220.0, NETWORKS: 300.0}
# "The same" cost at the end as at the start, with room for what the yardstick does not take out.
STEP_COST_RATIO = 1.15
DELIVERY_P99_MS = {BUILT_IN: 20.0, NETWORKS: 20.0}
NOTICE_SECONDS = 2.0
RESUME_SECONDS = 3.0
# Two of the ring's blocks: the meeting's clock moves a block at a time.
CLOCK_SLIP_SECONDS = 0.1
READY_SECONDS = 5.0
QUIET_PERCENT = 2.0
