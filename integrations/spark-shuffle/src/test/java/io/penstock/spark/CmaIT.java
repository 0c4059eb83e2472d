package io.penstock.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.junit.jupiter.api.Test;

/** The contract over {@code cma}, with Penstock's default settings and without a secret. */
class CmaIT extends ClusterContract {
  @Override
  String transport() {
    return "cma";
  }

  @Override
  SparkConf configure(SparkConf conf) {
    return conf;
  }

  @Test
  void mappingsStayFlatOverAHundredShuffles() {
    JavaPairRDD<Integer, byte[]> first = shuffle();
    int firstId = Job.shuffleId(first);
    assertThat(mappingsSince(firstId)).isNotEmpty();
    long files = cluster.gauge("mappedFiles");
    long regions = cluster.gauge("regions");
    first.rdd().cleanShuffleDependencies(true);

    for (int i = 1; i < 100; i++) {
      shuffle().rdd().cleanShuffleDependencies(true);
    }

    eventually(
        () -> {
          assertThat(mappingsSince(firstId)).isEmpty();
          assertThat(cluster.gauge("mappedFiles")).isLessThan(files);
          // Each executor may have added its first buffer of this size.
          assertThat(cluster.gauge("regions")).isLessThanOrEqualTo(regions + 2);
        });
  }

  private JavaPairRDD<Integer, byte[]> shuffle() {
    JavaPairRDD<Integer, byte[]> shuffled = Job.noise(cluster.session, 2, 2, 1000);
    assertThat(Job.checksums(shuffled)).isEqualTo(Job.checksums(4, 1000));
    return shuffled;
  }

  /** A file's name is {@code shuffle_SHUFFLE_MAP_0.data}. */
  private List<String> mappingsSince(int shuffleId) {
    return cluster.executors().stream()
        .flatMap(executor -> executor.mappings().stream())
        .filter(name -> Integer.parseInt(name.split("_", -1)[1]) >= shuffleId)
        .toList();
  }
}
