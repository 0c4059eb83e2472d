package io.penstock.bench;

import io.penstock.bench.work.Metric;
import io.penstock.bench.work.Site;
import io.penstock.bench.work.Workload;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** A server JVM and a client JVM, which stay up through all rounds of a workload. */
final class JvmPair implements Contestant {
  private static final List<String> ALL_FLAGS =
      List.of("--enable-native-access=ALL-UNNAMED", "-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch");
  private static final List<String> PEER_FLAGS =
      List.of(
          "-XX:+UseParallelGC",
          "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
          "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
          "--add-opens=java.base/java.nio=ALL-UNNAMED",
          "--add-opens=java.base/java.util.zip=ALL-UNNAMED",
          "-Dagrona.disable.bounds.checks=true",
          "-Dio.netty.leakDetection.level=disabled",
          "-Dio.netty.buffer.checkAccessible=false",
          "-Dio.netty.buffer.checkBounds=false",
          "-Dio.netty.tryReflectionSetAccessible=true",
          "-Dreactor.netty.ioWorkerCount=1");

  /**
   * How to start a JVM. In both lists, <code>{}</code> stands for the process's name.
   *
   * @param wrapper what comes before {@code java}
   */
  record Launch(List<String> wrapper, List<String> flags) {}

  /** When a round started and ended, on the clock that all processes share. */
  record Span(long startNanos, long endNanos) {}

  private final List<Child> children = new ArrayList<>();
  private final Child server;
  private final Child client;
  private long nextNumber = 1;

  JvmPair(String name, Workload workload, Site site, Launch launch) {
    try {
      server = start(name + "-server", workload, site, launch, List.of());
      client = start(name + "-client", workload, site, launch, List.of(answer(server)));
      answer(client);
      answer(server);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** Returns the command that starts a main class on this JDK and class path. */
  static List<String> java(List<String> flags, Class<?> main) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(flags);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    return command;
  }

  private Child start(
      String name, Workload workload, Site site, Launch launch, List<String> address) {
    List<String> flags = new ArrayList<>(ALL_FLAGS);
    flags.add("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
    if (!workload.isPenstock()) {
      flags.addAll(PEER_FLAGS);
    }
    launch.flags().forEach(flag -> flags.add(flag.replace("{}", name)));
    List<String> command = new ArrayList<>();
    launch.wrapper().forEach(word -> command.add(word.replace("{}", name)));
    command.addAll(java(flags, Worker.class));
    command.addAll(List.of(workload.name(), site.transport(), site.host()));
    command.addAll(address);
    Child child =
        new Child(
            name,
            command,
            Map.of(),
            line -> line.startsWith(Worker.ANSWER) || line.startsWith(Worker.FAILURE));
    children.add(child);
    child.write(site.secret());
    return child;
  }

  private static String answer(Child child) {
    String line = child.read();
    if (line.startsWith(Worker.FAILURE)) {
      throw new IllegalStateException(line.substring(Worker.FAILURE.length()));
    }
    return line.substring(Worker.ANSWER.length());
  }

  @Override
  public Map<Metric, Double> run(long count) {
    prepare(count);
    begin();
    Span span = end();
    Map<Metric, Double> metrics = check();
    metrics.put(Metric.RATE, count * 1e9 / (span.endNanos() - span.startNanos()));
    return metrics;
  }

  void prepare(long count) {
    for (Child child : children) {
      child.write("prepare " + nextNumber + " " + count);
      answer(child);
    }
    nextNumber += count;
  }

  void begin() {
    server.write("run");
    client.write("run");
  }

  Span end() {
    String[] times = answer(client).split(" ", -1);
    answer(server);
    return new Span(Long.parseLong(times[0]), Long.parseLong(times[1]));
  }

  /** Has both sides check the round. Their costs add up, and the larger footprint counts. */
  Map<Metric, Double> check() {
    Map<Metric, Double> metrics = new EnumMap<>(Metric.class);
    for (Child child : children) {
      child.write("check");
      String[] words = answer(child).split(" ", -1);
      for (int i = 0; i < words.length; i += 2) {
        Metric metric = Metric.valueOf(words[i]);
        metrics.merge(
            metric,
            Double.valueOf(words[i + 1]),
            metric == Metric.RESIDENT ? Double::max : Double::sum);
      }
    }
    return metrics;
  }

  @Override
  public boolean isJvm() {
    return true;
  }

  @Override
  public long cpuNanos() {
    return server.cpuNanos() + client.cpuNanos();
  }

  @Override
  public void close() {
    children.forEach(Child::hangUp);
    children.forEach(Child::close);
  }
}
