package io.penstock.spark;

import static io.penstock.spark.LocalCluster.sum;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.spark.LocalCluster.Executor;
import java.time.Duration;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.FetchFailed;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.executor.ShuffleReadMetrics;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What must hold on every transport. A cluster is slow to start, so all tests share one. */
@Tag("slow")
@Tag("once")
@Timeout(300)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
abstract class ClusterContract {
  static final int EXECUTOR_MEBIBYTES = 512;
  private static final Map<Job, List<String>> SPARKS_ANSWERS = new EnumMap<>(Job.class);

  LocalCluster cluster;

  abstract String transport();

  abstract SparkConf configure(SparkConf conf);

  @BeforeAll
  void start() {
    if (SPARKS_ANSWERS.isEmpty()) {
      SparkConf own = LocalCluster.sparksShuffle(EXECUTOR_MEBIBYTES).setMaster("local[2]");
      try (LocalCluster spark = new LocalCluster(own)) {
        for (Job job : Job.values()) {
          SPARKS_ANSWERS.put(job, job.answer(spark.session));
        }
      }
    }
    cluster =
        new LocalCluster(
            configure(
                LocalCluster.penstocksShuffle(EXECUTOR_MEBIBYTES, transport())
                    .set(
                        "spark.executor.extraJavaOptions",
                        "-XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote")
                    .set("spark.shuffle.io.retryWait", "1s")
                    .set("spark.reducer.maxSizeInFlight", "1m")
                    .set("spark.network.maxRemoteBlockSizeFetchToMem", "512k")));
    // An executor registers before it takes tasks, and a first job could run on the other alone.
    assertThat(cluster.executors()).hasSize(2);
  }

  @AfterAll
  void stop() {
    cluster.close();
  }

  @ParameterizedTest
  @EnumSource
  void aJobGivesSparksAnswerAndItsRemoteBytesComeByGet(Job job) {
    long before = cluster.gauge(transport() + ".getBytes");
    cluster.takeTasks();

    assertThat(job.answer(cluster.session)).isNotEmpty().isEqualTo(SPARKS_ANSWERS.get(job));

    List<SparkListenerTaskEnd> tasks = cluster.takeTasks();
    assertThat(tasks).allMatch(task -> task.taskInfo().successful());
    long remote = sum(tasks, ShuffleReadMetrics::remoteBytesRead);
    assertThat(remote).isPositive();
    eventually(
        () -> assertThat(cluster.gauge(transport() + ".getBytes") - before).isEqualTo(remote));
    assertThat(sum(tasks, ShuffleReadMetrics::remoteBytesReadToDisk))
        .isEqualTo(job == Job.RDD_LARGE_BLOCKS ? remote : 0);
  }

  @Test
  void aRangeThatAdaptiveExecutionMergedCostsOneGet() {
    long before = cluster.gauge(transport() + ".gets");
    cluster.takeTasks();

    Job.SQL_AGGREGATION.answer(cluster.session);

    List<SparkListenerTaskEnd> tasks = cluster.takeTasks();
    long reducers = (long) tasks.size() - Job.MAPS;
    long ranges = sum(tasks, ShuffleReadMetrics::remoteBlocksFetched);
    assertThat(reducers).as("reducers of the 16 partitions").isBetween(1L, 2L);
    assertThat(ranges).isBetween(1L, mergesRanges() ? reducers * Job.MAPS : 16 * Job.MAPS);
    eventually(() -> assertThat(cluster.gauge(transport() + ".gets") - before).isEqualTo(ranges));
  }

  boolean mergesRanges() {
    return true;
  }

  @Test
  void aCorruptBlockIsDiagnosedAndComputedAgain() {
    JavaPairRDD<Integer, byte[]> shuffled = Job.noise(cluster.session, 2, 1, 10_000);
    cluster.takeTasks();

    List<String> answer = Job.checksums(Faults.corruptingRemoteFiles(cluster.context, shuffled));

    assertThat(answer).isEqualTo(Job.checksums(2, 10_000));
    assertThat(cluster.takeTasks())
        .map(SparkListenerTaskEnd::reason)
        .filteredOn(reason -> reason instanceof FetchFailed)
        .singleElement()
        .asString()
        .contains("DISK_ISSUE");
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void anExecutorThatIsKilledDuringAFetchDoesNotChangeTheAnswer() {
    int maps = 32;
    int reducers = 2;
    int blockBytes = 128 << 10;
    List<Executor> executors = cluster.executors();
    JavaPairRDD<Integer, byte[]> shuffled = Job.noise(cluster.session, maps, reducers, blockBytes);
    cluster.takeTasks();
    shuffled.count();
    List<String> ran = cluster.takeTasks().stream().map(t -> t.taskInfo().executorId()).toList();
    // The busier one holds about twice as much of each partition as may be in flight.
    long victim =
        executors.stream()
            .max(Comparator.comparingLong(each -> ran.stream().filter(each.id()::equals).count()))
            .orElseThrow()
            .pid();

    List<String> answer = Job.checksums(Faults.killingAnExecutor(shuffled, victim));

    assertThat(answer).isEqualTo(Job.checksums(maps * reducers, blockBytes));
    assertThat(ProcessHandle.of(victim)).isEmpty();
    assertThat(cluster.takeTasks()).anyMatch(task -> task.reason() instanceof FetchFailed);
  }

  static void eventually(ThrowingRunnable assertion) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(assertion);
  }
}
