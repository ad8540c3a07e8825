"""The local Spark session that the tests share."""

import shutil

import pytest

# The tables are so small that JIT compilation and code generation take more time than they save.
FAST_START_CONFIG = {
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.shuffle.partitions": "2",
}
LOCAL_CONFIG = {
    "spark.master": "local[2]",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}


@pytest.fixture(scope="package")
def spark(tmp_path_factory):
    """A session whose time zone is not UTC, so that a result which depends on it differs from DuckDB's."""
    if not shutil.which("java"):
        pytest.skip("Spark needs Java: run scripts/ensure-java")
    from pyspark.sql import SparkSession

    config = {
        **LOCAL_CONFIG,
        **FAST_START_CONFIG,
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.sql.session.timeZone": "Asia/Tokyo",
    }
    with SparkSession.builder.config(map=config).getOrCreate() as session:
        yield session
