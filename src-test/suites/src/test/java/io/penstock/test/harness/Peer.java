package io.penstock.test.harness;

import static io.penstock.test.harness.Waits.until;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * Another JVM, which runs the lambdas that it is sent. They travel over its standard input, apart
 * from the transport under test, and may capture only what is serializable.
 */
public final class Peer implements AutoCloseable {
  /**
   * Runs in the peer, and gives a serializable result.
   *
   * @param <T> the type of the result
   */
  @FunctionalInterface
  public interface Call<T> extends Serializable {
    T call(Side side) throws Exception;
  }

  /** Runs in the peer. */
  @FunctionalInterface
  public interface Task extends Serializable {
    void run(Side side) throws Exception;
  }

  private final Process process;
  private final DataOutputStream requests;
  private final BlockingQueue<Object> replies = new LinkedBlockingQueue<>();
  private final Queue<String> log = new ConcurrentLinkedQueue<>();
  private final Thread killAtExit = new Thread(this::kill);

  /**
   * Starts a JVM.
   *
   * @param launcher the command that runs {@code java}, such as {@code unshare}; may be empty
   */
  public Peer(List<String> launcher, String... jvmOptions) {
    List<String> command = new ArrayList<>(launcher);
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    Collections.addAll(
        command,
        "--enable-native-access=ALL-UNNAMED",
        "-Xmx512m",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        // It starts sooner, and the test's own JVM verifies the same classes.
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:-BytecodeVerificationRemote",
        "-XX:-UsePerfData",
        "-XX:+DisplayVMOutputToStderr",
        "-Xlog:disable",
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=info");
    if (Mode.selected().contains(Mode.TLS)) {
      Credentials.share();
    }
    System.getProperties().stringPropertyNames().stream()
        .filter(name -> name.startsWith("penstock.test."))
        .forEach(name -> command.add("-D" + name + "=" + System.getProperty(name)));
    Collections.addAll(command, "-cp", System.getProperty("java.class.path"));
    // Last, so that they can replace any of the above.
    Collections.addAll(command, jvmOptions);
    command.add(PeerMain.class.getName());
    try {
      process = new ProcessBuilder(command).start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Runtime.getRuntime().addShutdownHook(killAtExit);
    requests = new DataOutputStream(process.getOutputStream());
    startDaemon(this::readReplies);
    startDaemon(() -> process.errorReader(UTF_8).lines().forEach(log::add));
  }

  private static void startDaemon(Runnable reader) {
    Thread thread = new Thread(reader, "peer-reader");
    // Killing a process closes its streams under their readers.
    thread.setUncaughtExceptionHandler((ended, streamClosed) -> {});
    thread.setDaemon(true);
    thread.start();
  }

  private void readReplies() {
    try (DataInputStream in = new DataInputStream(process.getInputStream())) {
      while (true) {
        replies.add(PeerMain.read(in));
      }
    } catch (IOException | ClassNotFoundException e) {
      replies.add(new PeerMain.Reply(null, "it ended: " + e));
    }
  }

  /** Returns the result of a call, or fails with what it threw. */
  @SuppressWarnings("unchecked") // The reply is the result of this very call.
  public synchronized <T> T ask(Call<T> call) {
    PeerMain.Reply reply;
    try {
      PeerMain.write(requests, call);
      reply = (PeerMain.Reply) replies.poll(3 * Scale.TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    } catch (IOException | InterruptedException e) {
      throw new AssertionError("cannot reach the peer; its log:\n" + log(), e);
    }
    if (reply == null) {
      kill();
      throw new AssertionError("the peer did not answer; its log:\n" + log());
    }
    if (reply.failure() != null) {
      throw new AssertionError("in the peer: " + reply.failure() + "\nits log:\n" + log());
    }
    return (T) reply.value();
  }

  public void tell(Task task) {
    ask(
        side -> {
          task.run(side);
          return null;
        });
  }

  /** Starts a node that listens, and returns its address. */
  public String serve(Mode mode, Settings settings, String address) {
    return ask(
        side -> {
          side.start(mode, settings);
          return side.listen(address);
        });
  }

  /** Gives the peer a new {@link Side}, and forgets its log. */
  void reset() {
    tell(side -> PeerMain.reset());
    log.clear();
  }

  /** Returns what the peer has written to standard error, up to this call if it is running. */
  public String log() {
    return String.join("\n", log);
  }

  /** Returns the lines of the log, having waited for all that was written before this call. */
  public List<String> logLines() {
    String mark = "mark " + System.nanoTime();
    tell(side -> System.err.println(mark));
    until("the end of the log", () -> log.contains(mark));
    log.remove(mark);
    return List.copyOf(log);
  }

  public long pid() {
    return process.pid();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** Stops the process with {@code SIGSTOP} until the result is closed. */
  public Waits.Release pause() {
    signal("STOP");
    until("every thread to stop", this::isStopped);
    return () -> {
      if (isAlive()) {
        signal("CONT");
      }
    };
  }

  private void signal(String name) {
    Commands.run(List.of("sh", "-c", "kill -" + name + " " + pid()));
  }

  private boolean isStopped() {
    try {
      for (File thread : new File("/proc/" + pid() + "/task").listFiles()) {
        if (!Files.readString(thread.toPath().resolve("stat")).contains(") T ")) {
          return false;
        }
      }
      return true;
    } catch (IOException threadEnded) {
      return false;
    }
  }

  /** Sends {@code SIGKILL}, and returns once the process is gone. */
  public void kill() {
    Waits.result(process.destroyForcibly().onExit());
  }

  @Override
  public void close() {
    kill();
    Runtime.getRuntime().removeShutdownHook(killAtExit);
  }
}
