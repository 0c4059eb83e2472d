package io.penstock.samples.webflux;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * An engine in a child JVM. The child's standard input is a pipe from the parent, which the kernel
 * closes however the parent ends, so the child never outlives it.
 */
final class EngineProcess {
  /** The start of the line in which an engine prints its address. */
  static final String READY = "Engine listening on ";

  private static final String IS_CHILD = "engine.child";
  private static final int START_SECONDS = 120;
  private static final int STOP_SECONDS = 15;

  private final Process process;
  private final CompletableFuture<Optional<String>> address = new CompletableFuture<>();
  private volatile boolean stopping;

  private EngineProcess(Process process) {
    this.process = process;
  }

  /** Starts an engine with this JVM's heap size and {@code penstock.*} system properties. */
  static EngineProcess start(List<String> settings) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("--enable-native-access=ALL-UNNAMED");
    command.add("-D" + IS_CHILD + "=true");
    if (System.getenv("PENSTOCK_ADDRESS") == null) {
      command.add("-Dpenstock.address=127.0.0.1:0");
    }
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(option -> option.matches("(-Xm[sx]|-Dpenstock\\.|--sun-misc-unsafe).*"))
        .forEach(command::add);
    String classPath = System.getProperty("java.class.path");
    boolean packaged = Main.class.getClassLoader() != ClassLoader.getSystemClassLoader();
    command.addAll(
        packaged ? List.of("-jar", classPath) : List.of("-cp", classPath, Main.class.getName()));
    command.add("engine");
    command.addAll(settings);

    var engine = new EngineProcess(new ProcessBuilder(command).redirectErrorStream(true).start());
    startDaemon("engine-output", engine::relayOutput);
    return engine;
  }

  /** In a JVM that {@link #start} started, exits once the parent has gone. */
  static void exitWithParent() {
    if (Boolean.getBoolean(IS_CHILD)) {
      startDaemon(
          "parent-watch",
          () -> {
            try {
              System.in.transferTo(OutputStream.nullOutputStream());
            } catch (IOException e) {
              System.err.println("lost the pipe from the gateway: " + e.getMessage());
            }
            System.exit(0);
          });
    }
  }

  /** Waits until the engine listens; empty if it ended or took too long. */
  Optional<String> awaitAddress() {
    return address.completeOnTimeout(Optional.empty(), START_SECONDS, SECONDS).join();
  }

  /** Asks the engine to shut down, and kills it if it does not. */
  void stop() {
    stopping = true;
    process.toHandle().destroy(); // Process.destroy would also close the pipe with its last words.
    try {
      if (!process.waitFor(STOP_SECONDS, SECONDS)) {
        process.destroyForcibly();
      }
    } catch (InterruptedException e) {
      process.destroyForcibly();
      Thread.currentThread().interrupt();
    }
  }

  private void relayOutput() {
    try (BufferedReader output = process.inputReader()) {
      for (String line = output.readLine(); line != null; line = output.readLine()) {
        System.out.println(line);
        if (line.startsWith(READY)) {
          address.complete(Optional.of(line.substring(READY.length())));
        }
      }
    } catch (IOException e) {
      System.err.println("lost the engine's output: " + e.getMessage());
    }
    address.complete(Optional.empty());
    int status = process.onExit().join().exitValue();
    boolean interrupted = status == 130; // Ctrl-C reaches both processes.
    if (!stopping && !interrupted) {
      address.join().ifPresent(listened -> explainRestart(status, listened));
    }
  }

  private static void explainRestart(int status, String address) {
    System.err.printf(
        "The engine ended with status %d. Start another with:%n"
            + "  ./penstock webflux engine --penstock.address=%s%n",
        status, address);
  }

  private static void startDaemon(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    thread.start();
  }
}
