package io.penstock.spark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;

/** Faults that a reduce task causes itself, so that they come at a known point of its fetch. */
final class Faults {
  private Faults() {}

  /** The victim's own task waits for its end, so that the other task runs on the survivor. */
  static JavaPairRDD<Integer, byte[]> killingAnExecutor(
      JavaPairRDD<Integer, byte[]> shuffled, long pid) {
    return shuffled.mapPartitionsToPair(
        records -> {
          ProcessHandle victim = ProcessHandle.of(pid).orElse(null);
          if (ProcessHandle.current().equals(victim)) {
            new CountDownLatch(1).await(2, TimeUnit.MINUTES);
            throw new AssertionError("no task came to kill this executor");
          }
          if (victim != null && TaskContext.get().stageAttemptNumber() == 0) {
            victim.destroyForcibly();
            victim.onExit().get(1, TimeUnit.MINUTES);
          }
          return records;
        });
  }

  /** Damages the other executor's files of a shuffle with one partition, before they are read. */
  static JavaPairRDD<Integer, byte[]> corruptingRemoteFiles(
      JavaSparkContext context, JavaPairRDD<Integer, byte[]> shuffled) {
    String root = context.getConf().get("spark.local.dir");
    String names = "shuffle_" + Job.shuffleId(shuffled) + "_\\d+_0\\.data";
    JavaRDD<Integer> first =
        context
            .parallelize(List.of(0), 1)
            .mapPartitions(
                unused -> {
                  if (TaskContext.get().stageAttemptNumber() == 0) {
                    corruptOthers(Path.of(root), names);
                  }
                  return unused;
                });
    return JavaPairRDD.fromJavaRDD(first.zipPartitions(shuffled, (unused, records) -> records));
  }

  private static void corruptOthers(Path root, String names) throws IOException {
    Path own =
        SparkEnv.get().blockManager().diskBlockManager().localDirs()[0].toPath().toRealPath();
    for (Path file : find(root.toRealPath(), names)) {
      if (!file.startsWith(own)) {
        Files.write(file, new byte[(int) Files.size(file)]);
      }
    }
  }

  /** Lists with {@code File}, which passes over what Spark's cleaner deletes meanwhile. */
  private static List<Path> find(Path path, String names) {
    String[] children = path.toFile().list();
    if (children == null) {
      return path.getFileName().toString().matches(names) ? List.of(path) : List.of();
    }
    return Stream.of(children).flatMap(child -> find(path.resolve(child), names).stream()).toList();
  }
}
