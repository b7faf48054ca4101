import java.io.File;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.beam.model.pipeline.v1.RunnerApi.Pipeline;
import org.apache.beam.runners.flink.FlinkPipelineOptions;
import org.apache.beam.runners.flink.FlinkPipelineRunner;
import org.apache.beam.runners.fnexecution.provisioning.JobInfo;
import org.apache.beam.runners.jobsubmission.PortablePipelineResult;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.vendor.guava.v32_1_2_jre.com.google.common.util.concurrent.Uninterruptibles;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.java.ExecutionEnvironment;
import org.apache.flink.client.FlinkPipelineTranslationUtil;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.minicluster.MiniClusterJobClient;
import org.apache.flink.runtime.minicluster.MiniClusterJobClient.JobFinalizationBehavior;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;

/**
 * Runs jobs on a Flink cluster. Beam's own invoker starts a local cluster for every job, which takes
 * seconds, and leaves a cancelled job running.
 */
public final class FlinkInvoker extends Invoker {
  /** A task uses all cores by itself, and network buffers grow with the square of this. */
  private static final int LOCAL_SLOTS = 16;

  private static final Map<String, String> LOCAL_SETTINGS =
      Map.of(
          "rest.bind-address", "127.0.0.1",
          "rest.bind-port", "0",
          "jobmanager.bind-host", "127.0.0.1",
          "taskmanager.bind-host", "127.0.0.1",
          "taskmanager.memory.managed.size", 64 * LOCAL_SLOTS + "m",
          "taskmanager.memory.network.min", "128m",
          "taskmanager.memory.network.max", "128m",
          "taskmanager.memory.segment-size", "16k",
          "taskmanager.runtime.large-record-handler", "true",
          "classloader.check-leaked-classloader", "false");

  private final Semaphore freeSlots = new Semaphore(LOCAL_SLOTS, true);
  /** The checkpoint that this thread's job starts from, which Beam passes only to a named master. */
  private final ThreadLocal<String> restored = new ThreadLocal<>();

  private final Configuration settings;
  /** Null if there is a master. */
  private final MiniCluster local;

  public FlinkInvoker(String master) throws Exception {
    settings = master.isEmpty() ? Configuration.fromMap(LOCAL_SETTINGS) : settingsFor(master);
    local = master.isEmpty() ? startCluster() : null;
    new Environment().becomeTheDefault();
    new StreamEnvironment().becomeTheDefault();
  }

  private MiniCluster startCluster() throws Exception {
    MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(settings)
                .setNumSlotsPerTaskManager(LOCAL_SLOTS)
                .build());
    cluster.start();
    return cluster;
  }

  /** Adds to the settings in FLINK_CONF_DIR, if there are any. */
  private static Configuration settingsFor(String master) {
    URI address = URI.create(master);
    Configuration settings = GlobalConfiguration.loadConfiguration();
    settings.setString("execution.target", "remote");
    settings.setString("rest.address", address.getHost());
    settings.setString("rest.port", String.valueOf(address.getPort()));
    if (address.getScheme().equals("https")) {
      settings.setString("security.ssl.rest.enabled", "true");
    }
    settings.set(
        org.apache.flink.configuration.PipelineOptions.JARS,
        jarsToSend("flink-.*").stream()
            .map(path -> new File(path).toURI().toString())
            .collect(Collectors.toList()));
    return settings;
  }

  @Override
  PortablePipelineResult run(Pipeline pipeline, PipelineOptions given, JobInfo job)
      throws Exception {
    FlinkPipelineOptions options = given.as(FlinkPipelineOptions.class);
    FlinkPipelineRunner runner = new FlinkPipelineRunner(options, null, List.of());
    restored.set(options.getSavepointPath());
    if (local == null) {
      return runner.run(pipeline, job);
    }
    // Two jobs that each held some of their slots would wait for each other.
    int slots = Math.max(1, Math.min(options.getParallelism(), LOCAL_SLOTS));
    options.setParallelism(slots);
    freeSlots.acquire(slots);
    try {
      return runner.run(pipeline, job);
    } finally {
      freeSlots.release(slots);
    }
  }

  /** Waits for the job's end. If interrupted, it cancels the job. */
  private static JobExecutionResult await(Callable<JobClient> submit) throws Exception {
    // An interruption during the submission would leave a job whose id nobody knows.
    FutureTask<JobClient> submission = new FutureTask<>(submit);
    new Thread(submission).start();
    JobClient job = Uninterruptibles.getUninterruptibly(submission);
    try {
      return job.getJobExecutionResult().get();
    } catch (InterruptedException cancelled) {
      job.cancel().get(SECONDS_TO_CANCEL, TimeUnit.SECONDS);
      throw cancelled;
    }
  }

  private JobClient submitLocally(org.apache.flink.api.dag.Pipeline plan, int parallelism)
      throws Exception {
    ClassLoader classes = getClass().getClassLoader();
    JobGraph graph = FlinkPipelineTranslationUtil.getJobGraph(classes, plan, settings, parallelism);
    local.submitJob(graph).get();
    return new MiniClusterJobClient(
        graph.getJobID(), local, classes, JobFinalizationBehavior.NOTHING);
  }

  /** What Beam gets for a stream that names no master of its own. */
  private final class StreamEnvironment extends StreamExecutionEnvironment {
    StreamEnvironment() {
      super(new Configuration(settings));
    }

    @Override
    public JobExecutionResult execute(StreamGraph graph) throws Exception {
      if (restored.get() != null) {
        graph.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(restored.get()));
      }
      return await(
          () -> local == null ? executeAsync(graph) : submitLocally(graph, getParallelism()));
    }

    void becomeTheDefault() {
      initializeContextEnvironment(ignored -> new StreamEnvironment());
    }
  }

  /** The same for a job that ends. */
  private final class Environment extends ExecutionEnvironment {
    Environment() {
      super(new Configuration(settings));
    }

    @Override
    public JobExecutionResult execute(String name) throws Exception {
      return await(
          () ->
              local == null
                  ? executeAsync(name)
                  : submitLocally(createProgramPlan(name), getParallelism()));
    }

    void becomeTheDefault() {
      initializeContextEnvironment(() -> new Environment());
    }
  }
}
