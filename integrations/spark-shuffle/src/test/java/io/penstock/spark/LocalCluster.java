package io.penstock.spark;

import com.esotericsoftware.kryo.DefaultSerializer;
import com.esotericsoftware.kryo.serializers.JavaSerializer;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.executor.ShuffleReadMetrics;
import org.apache.spark.metrics.source.Source;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.Utils;
import scala.collection.Iterator;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag;
import scala.runtime.AbstractFunction1;

/** A driver in this JVM, and two executors of one core each in JVMs of their own, on loopback. */
final class LocalCluster implements AutoCloseable {
  private static final int EXECUTORS = 2;
  private static final long DEADLINE_MILLIS = 180_000;

  final SparkSession session;
  final JavaSparkContext context;
  private final Queue<SparkListenerTaskEnd> tasks = new ConcurrentLinkedQueue<>();

  LocalCluster(SparkConf conf) {
    install();
    session = SparkSession.builder().config(conf).getOrCreate();
    context = JavaSparkContext.fromSparkContext(session.sparkContext());
    context
        .sc()
        .addSparkListener(
            new SparkListener() {
              @Override
              public void onTaskEnd(SparkListenerTaskEnd end) {
                tasks.add(end);
              }
            });
  }

  /** Returns the settings of Spark's own shuffle, with every block of another executor fetched. */
  static SparkConf sparksShuffle(int executorMebibytes) {
    return new SparkConf()
        .setAppName("penstock")
        .setMaster("local-cluster[" + EXECUTORS + ",1," + executorMebibytes + "]")
        .set("spark.executor.memory", executorMebibytes + "m")
        .set("spark.executor.extraClassPath", locationOf(LocalCluster.class))
        .set("spark.local.dir", home().resolve("local").toString())
        .set("spark.sql.warehouse.dir", home().resolve("warehouse").toString())
        .set("spark.ui.enabled", "false")
        .set("spark.master.rest.enabled", "false")
        // The session then starts only when both executors are there.
        .set("spark.cores.max", Integer.toString(EXECUTORS))
        .set("spark.scheduler.minRegisteredResourcesRatio", "1")
        .set("spark.scheduler.maxRegisteredResourcesWaitingTime", DEADLINE_MILLIS + "ms")
        .set("spark.locality.wait", "0")
        .set("spark.shuffle.reduceLocality.enabled", "false")
        .set("spark.shuffle.readHostLocalDisk", "false");
  }

  /** Executors get the jar as they do from {@code spark-submit --jars}. */
  static SparkConf penstocksShuffle(int executorMebibytes, String transport) {
    return sparksShuffle(executorMebibytes)
        .set("spark.jars", locationOf(PenstockShuffleManager.class))
        .set("spark.shuffle.manager", "io.penstock.spark.PenstockShuffleManager")
        .set("spark.shuffle.penstock.transports", transport);
  }

  private static Path home() {
    return Path.of(System.getenv("SPARK_HOME"));
  }

  private static String locationOf(Class<?> type) {
    try {
      return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Makes what Spark's launcher takes for an installation, from the jars that Maven listed. */
  private static void install() {
    try {
      Path jars = home().resolve("jars");
      Utils.deleteRecursively(jars.toFile());
      Files.createDirectories(jars);
      Files.writeString(home().resolve("RELEASE"), "");
      for (String jar : Files.readString(home().resolveSibling("spark.classpath")).split(":", -1)) {
        Files.createSymbolicLink(jars.resolve(Path.of(jar).getFileName()), Path.of(jar));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the tasks that have ended since the last call. */
  List<SparkListenerTaskEnd> takeTasks() {
    try {
      context.sc().listenerBus().waitUntilEmpty(DEADLINE_MILLIS);
    } catch (TimeoutException e) {
      throw new IllegalStateException(e);
    }
    List<SparkListenerTaskEnd> taken = new ArrayList<>(tasks);
    tasks.clear();
    return taken;
  }

  static long sum(List<SparkListenerTaskEnd> tasks, ToLongFunction<ShuffleReadMetrics> metric) {
    return tasks.stream()
        .mapToLong(task -> metric.applyAsLong(task.taskMetrics().shuffleReadMetrics()))
        .sum();
  }

  /**
   * What an executor says of itself.
   *
   * @param gauges those of the metrics source {@code penstock}
   * @param mappings the names of the shuffle files that the kernel has mapped in it
   */
  @DefaultSerializer(JavaSerializer.class) // Kryo cannot set the fields of a record.
  record Executor(String id, long pid, Map<String, Long> gauges, List<String> mappings)
      implements Serializable {}

  /** A barrier stage needs both cores at once, and so reaches each executor. */
  List<Executor> executors() {
    return context
        .parallelize(List.of(0), EXECUTORS)
        .rdd()
        .barrier()
        .mapPartitions(new Describe(), false, ClassTag.<Executor>apply(Executor.class))
        .toJavaRDD()
        .collect();
  }

  /** Returns the sum of a gauge over the executors. */
  long gauge(String name) {
    return executors().stream().mapToLong(executor -> executor.gauges().get(name)).sum();
  }

  private static final class Describe
      extends AbstractFunction1<Iterator<Integer>, Iterator<Executor>> implements Serializable {
    @Override
    public Iterator<Executor> apply(Iterator<Integer> unused) {
      SparkEnv env = SparkEnv.get();
      Map<String, Long> gauges = new HashMap<>();
      for (Source source :
          CollectionConverters.asJava(env.metricsSystem().getSourcesByName("penstock"))) {
        source
            .metricRegistry()
            .getGauges()
            .forEach((name, gauge) -> gauges.put(name, (Long) gauge.getValue()));
      }
      try (Stream<String> lines = Files.lines(Path.of("/proc/self/maps"))) {
        List<String> mappings =
            lines
                .map(line -> line.substring(line.lastIndexOf('/') + 1))
                .filter(name -> name.startsWith("shuffle_"))
                .toList();
        Executor self =
            new Executor(env.executorId(), ProcessHandle.current().pid(), gauges, mappings);
        return CollectionConverters.asScala(List.of(self).iterator());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  @Override
  public void close() {
    session.stop();
  }
}
