import java.util.List;
import java.util.Map;
import org.apache.beam.model.pipeline.v1.RunnerApi.Pipeline;
import org.apache.beam.runners.fnexecution.provisioning.JobInfo;
import org.apache.beam.runners.jobsubmission.PortablePipelineResult;
import org.apache.beam.runners.spark.SparkPipelineOptions;
import org.apache.beam.runners.spark.SparkPipelineRunner;
import org.apache.beam.runners.spark.translation.SparkContextFactory;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Runs all jobs in one Spark application. Beam's own invoker starts one for every job, which is slow
 * and fails when two jobs overlap.
 */
public final class SparkInvoker extends Invoker {
  private static final Map<String, String> SETTINGS =
      Map.of(
          SparkContextFactory.TEST_REUSE_SPARK_CONTEXT, "true",
          "spark.log.level", "WARN",
          "spark.ui.enabled", "false",
          "spark.ui.retainedJobs", "10",
          "spark.ui.retainedStages", "10",
          "spark.locality.wait", "0");

  /** Executors on other machines must reach the driver, so there Spark chooses the address. */
  private static final Map<String, String> ON_THIS_MACHINE =
      Map.of("spark.driver.host", "127.0.0.1", "spark.driver.bindAddress", "127.0.0.1");

  private final String master;
  private final List<String> jars;
  private final JavaSparkContext spark;

  public SparkInvoker(String given) {
    master = given.isEmpty() ? "local[" + Runtime.getRuntime().availableProcessors() + "]" : given;
    boolean isLocal = master.startsWith("local");
    // A property that the user has set wins.
    SETTINGS.forEach(System.getProperties()::putIfAbsent);
    if (isLocal || master.matches("spark://(localhost|127\\.0\\.0\\.1):\\d+")) {
      ON_THIS_MACHINE.forEach(System.getProperties()::putIfAbsent);
    }
    jars = isLocal ? List.of() : jarsToSend("(spark-|hadoop-|scala-|rocksdb).*");
    spark = SparkContextFactory.getSparkContext(complete(PipelineOptionsFactory.create()));
  }

  private SparkPipelineOptions complete(PipelineOptions given) {
    SparkPipelineOptions options = given.as(SparkPipelineOptions.class);
    options.setAppName("penstock");
    options.setSparkMaster(master);
    options.setFilesToStage(jars);
    return options;
  }

  @Override
  PortablePipelineResult run(Pipeline pipeline, PipelineOptions options, JobInfo job) {
    spark.setJobGroup(job.jobId(), job.jobName(), true);
    try {
      return new SparkPipelineRunner(complete(options)).run(pipeline, job);
    } finally {
      spark.cancelJobGroup(job.jobId());
    }
  }
}
