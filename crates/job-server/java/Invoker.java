import java.io.File;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.beam.model.pipeline.v1.RunnerApi.Pipeline;
import org.apache.beam.runners.fnexecution.provisioning.JobInfo;
import org.apache.beam.runners.jobsubmission.JobInvocation;
import org.apache.beam.runners.jobsubmission.JobInvoker;
import org.apache.beam.runners.jobsubmission.PortablePipelineResult;
import org.apache.beam.runners.jobsubmission.PortablePipelineRunner;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.util.construction.PipelineOptionsTranslation;
import org.apache.beam.vendor.grpc.v1p69p0.com.google.protobuf.Struct;
import org.apache.beam.vendor.grpc.v1p69p0.com.google.protobuf.Value;
import org.apache.beam.vendor.guava.v32_1_2_jre.com.google.common.util.concurrent.ListeningExecutorService;

/** Runs each job on a thread of its own, which Beam interrupts to cancel the job. */
public abstract class Invoker extends JobInvoker {
  static final long SECONDS_TO_CANCEL = 5;

  /** Without it, every stage starts a worker of its own, and six servers for it. */
  private static final Struct DEFAULT_OPTIONS =
      Struct.newBuilder()
          .putFields(
              "beam:option:environment_cache_millis:v1",
              Value.newBuilder().setStringValue("1000").build())
          .build();

  private final Set<Thread> running = ConcurrentHashMap.newKeySet();

  Invoker() {
    super("job-%d");
  }

  /** Waits for the job's end. If interrupted, it cancels the job on the cluster too. */
  abstract PortablePipelineResult run(Pipeline pipeline, PipelineOptions options, JobInfo job)
      throws Exception;

  @Override
  protected JobInvocation invokeWithExecutor(
      Pipeline pipeline, Struct chosen, String token, ListeningExecutorService executor) {
    Struct given = DEFAULT_OPTIONS.toBuilder().mergeFrom(chosen).build();
    PipelineOptions options = PipelineOptionsTranslation.fromProto(given);
    String name = options.getJobName();
    JobInfo job = JobInfo.create(name + "_" + UUID.randomUUID(), name, token, given);
    PortablePipelineRunner runner =
        (resolvedPipeline, sameJob) -> {
          running.add(Thread.currentThread());
          try {
            return run(resolvedPipeline, options, job);
          } finally {
            running.remove(Thread.currentThread());
          }
        };
    return new JobInvocation(job, executor, pipeline, runner);
  }

  /** Cancels every job, as one on another cluster would outlive this process. */
  void stop() {
    running.forEach(Thread::interrupt);
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(SECONDS_TO_CANCEL);
    while (!running.isEmpty() && System.nanoTime() < deadline) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
    }
  }

  /** The class path, less the jars that a cluster has itself. */
  static List<String> jarsToSend(String namesToLeaveOut) {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
        .filter(path -> !new File(path).getName().matches(namesToLeaveOut))
        .collect(Collectors.toList());
  }
}
