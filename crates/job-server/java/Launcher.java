import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;
import org.apache.beam.model.pipeline.v1.Endpoints.ApiServiceDescriptor;
import org.apache.beam.runners.fnexecution.artifact.ArtifactStagingService;
import org.apache.beam.runners.jobsubmission.InMemoryJobService;
import org.apache.beam.sdk.fn.server.GrpcFnServer;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.netty.NettyServerBuilder;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.util.MutableHandlerRegistry;
import org.apache.beam.vendor.guava.v32_1_2_jre.com.google.common.base.Throwables;
import org.apache.beam.vendor.guava.v32_1_2_jre.com.google.common.net.HostAndPort;

/**
 * Serves Beam's Job API until its standard input ends.
 *
 * <p>The arguments are the name of an {@link Invoker}'s class, the host, the port, and the master,
 * which is empty for a cluster in this process. It prints "listening ADDRESS" or "failed REASON".
 */
public final class Launcher {
  private static final int REMEMBERED_JOBS = 50;
  /** This process's own. */
  private static final Path SCRATCH = Path.of(System.getProperty("java.io.tmpdir"));

  private static volatile Invoker invoker;

  public static void main(String[] arguments) {
    PrintStream answer = System.out;
    System.setOut(System.err);
    Runtime.getRuntime().addShutdownHook(new Thread(Launcher::tidyUp));
    new Thread(Launcher::watchInput).start();
    try {
      int port = Integer.parseInt(arguments[2]);
      answer.println("listening " + serve(arguments[0], arguments[1], port, arguments[3]));
    } catch (Throwable failure) {
      failure.printStackTrace();
      Throwable cause = Throwables.getRootCause(failure);
      answer.println("failed " + (cause.getMessage() == null ? cause : cause.getMessage()));
    }
  }

  private static HostAndPort serve(String invokerClass, String host, int port, String master)
      throws Exception {
    makeLoopbackTheDefault();
    InetAddress address = InetAddress.getByName(host);
    MutableHandlerRegistry services = new MutableHandlerRegistry();
    // One port serves jobs and artifacts, and the job service must know which it is.
    int boundPort =
        NettyServerBuilder.forAddress(new InetSocketAddress(address, port))
            .maxInboundMessageSize(Integer.MAX_VALUE)
            .fallbackHandlerRegistry(services)
            .build()
            .start()
            .getPort();
    String name = address.isAnyLocalAddress() ? InetAddress.getLocalHost().getHostName() : host;
    HostAndPort endpoint = HostAndPort.fromParts(name, boundPort);

    FileSystems.setDefaultPipelineOptions(PipelineOptionsFactory.create());
    invoker = (Invoker) Class.forName(invokerClass).getConstructor(String.class).newInstance(master);
    ArtifactStagingService staging =
        new ArtifactStagingService(
            ArtifactStagingService.beamFilesystemArtifactDestinationProvider(SCRATCH.toString()));
    ApiServiceDescriptor url = ApiServiceDescriptor.newBuilder().setUrl(endpoint.toString()).build();
    services.addService(staging);
    services.addService(
        InMemoryJobService.create(
            GrpcFnServer.create(staging, url),
            session -> session,
            staging::removeStagedArtifacts,
            invoker,
            REMEMBERED_JOBS));
    return endpoint;
  }

  /**
   * Beam opens the workers' ports on every interface and has no setting for it. This changes what
   * Java binds when it is given a port alone, for every library in the process.
   */
  private static void makeLoopbackTheDefault() throws ReflectiveOperationException {
    Field implementation = InetAddress.class.getDeclaredField("impl");
    implementation.setAccessible(true);
    Object addresses = implementation.get(null);
    Field wildcard = addresses.getClass().getDeclaredField("anyLocalAddress");
    wildcard.setAccessible(true);
    wildcard.set(addresses, InetAddress.getLoopbackAddress());
  }

  private static void watchInput() {
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException failure) {
      failure.printStackTrace();
    } finally {
      tidyUp();
      // The runners' own shutdown hooks take seconds, and only remove files that are gone by now.
      Runtime.getRuntime().halt(0);
    }
  }

  private static void tidyUp() {
    if (invoker != null) {
      invoker.stop();
    }
    ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
    try (Stream<Path> files = Files.walk(SCRATCH)) {
      files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
    } catch (IOException | RuntimeException failure) {
      failure.printStackTrace();
    }
  }
}
