"""Config to table. Experiment NAME is the module `_NAME`, with a `Config` dataclass and `tasks(config)`.

The module may also set `TIMED`, if its timings are its point. If another processor's last bit can change single
rows, it sets `REPLICATES`: the columns, such as "instance", along which one method and setting is measured again.
"""

from perturbmax.experiments._lookup import (
    experiment_module as experiment_module,
    experiment_source as experiment_source,
)
from perturbmax.experiments._rows import Row as Row
from perturbmax.experiments._tasks import check_settings as check_settings
