package io.penstock.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.Encoder;
import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.time.Duration;
import java.util.List;
import org.apache.spark.ExecutorDeadException;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Tuple2;

/** Who gets into an executor's node, and what they reach there, with Spark's real parts. */
@Tag("slow")
@Tag("once")
class ExecutorNodeTest {
  private static final Duration DEADLINE = Duration.ofSeconds(60);

  private static JavaSparkContext spark;
  private static SparkEnv env;
  private static ExecutorNode executor;
  private static String address;
  private static JavaPairRDD<Integer, Integer> shuffled;

  @BeforeAll
  static void start() {
    SparkConf conf = new SparkConf().set("spark.ui.enabled", "false");
    spark = new JavaSparkContext("local", "test", conf.set("spark.authenticate", "true"));
    // Spark removes the shuffle once the collector has found its RDD.
    shuffled = spark.parallelizePairs(List.of(new Tuple2<>(1, 1)), 1).reduceByKey(Integer::sum, 1);
    shuffled.count();
    env = SparkEnv.get();
    AddressDirectory.serve(env.rpcEnv());
    executor =
        new ExecutorNode(
            env, Settings.of(conf), new IndexShuffleBlockResolver(conf, env.blockManager()));
    address = new AddressDirectory(env).addressOf(env.executorId()).block(DEADLINE);
  }

  @AfterAll
  static void stop() {
    executor.close();
    spark.close();
  }

  private static Node peer(String applicationId, String secret) {
    return Node.builder().secret((applicationId + "\n" + secret).getBytes(UTF_8)).build();
  }

  private static Node member() {
    return peer(env.conf().getAppId(), env.securityManager().getSecretKey());
  }

  @Test
  void aPeerNeedsSparksSecretAndTheApplicationsId() {
    try (Node noSecret = peer(env.conf().getAppId(), "");
        Node otherApplication = peer("other", env.securityManager().getSecretKey())) {
      for (Node stranger : List.of(noSecret, otherApplication)) {
        assertThatThrownBy(() -> stranger.connect(address).block(DEADLINE))
            .isInstanceOfSatisfying(
                PenstockException.class,
                e -> assertThat(e.reason()).isEqualTo(Reason.AUTHENTICATION_FAILED));
      }
    }
  }

  @Test
  void aShuffleFileCanBeReadAndNotWritten() {
    try (Node node = member()) {
      Endpoint endpoint = node.connect(address).block(DEADLINE);
      BlockLocation block = locate(endpoint, "shuffle_0_0_0").get(0);
      var file = endpoint.attach(block.key()).block(DEADLINE);

      assertThat(file.get(block.offset(), 8).block(DEADLINE)).asString(UTF_8).isEqualTo("LZ4Block");
      assertThatThrownBy(() -> file.put(0, new byte[1]).block(DEADLINE))
          .isInstanceOfSatisfying(
              PenstockException.class, e -> assertThat(e.reason()).isEqualTo(Reason.READ_ONLY));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"broadcast_0_piece0", "rdd_0_0", "shuffle_0_0_0.index", "../notes.txt"})
  void nothingButAShuffleBlockIsLocated(String name) {
    try (Node node = member()) {
      Endpoint endpoint = node.connect(address).block(DEADLINE);

      assertThatThrownBy(() -> locate(endpoint, name))
          .hasMessageContaining(name)
          .hasMessageFindingMatch("is not a shuffle block|UnrecognizedBlockId");
    }
  }

  @Test
  void anUnknownExecutorCountsAsDead() {
    assertThatThrownBy(() -> new AddressDirectory(env).addressOf("7").block(DEADLINE))
        .hasCauseInstanceOf(ExecutorDeadException.class);
  }

  private static List<BlockLocation> locate(Endpoint endpoint, String name) {
    return endpoint.stream(BlockServer.ROUTE, name, Encoder.utf8(), BlockLocation::decode)
        .blockFirst(DEADLINE);
  }
}
