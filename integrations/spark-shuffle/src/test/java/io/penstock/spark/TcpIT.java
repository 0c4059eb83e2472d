package io.penstock.spark;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;

/** The contract over {@code tcp}, with Spark's secret and fewer mappings than files. */
class TcpIT extends ClusterContract {
  private static final int MAX_MAPPED = 2;

  @Override
  String transport() {
    return "tcp";
  }

  @Override
  SparkConf configure(SparkConf conf) {
    return conf.set("spark.authenticate", "true")
        .set("spark.authenticate.secret", "known to this test alone")
        .set("spark.shuffle.penstock.maxMappedFiles", Integer.toString(MAX_MAPPED));
  }

  @Test
  void noMoreFilesStayMappedThanTheBound() {
    assertThat(Job.checksums(Job.noise(cluster.session, 12, 2, 1000)))
        .isEqualTo(Job.checksums(24, 1000));

    eventually(
        () ->
            assertThat(cluster.executors())
                .allSatisfy(
                    each -> assertThat(each.mappings()).hasSizeLessThanOrEqualTo(MAX_MAPPED))
                .anySatisfy(each -> assertThat(each.mappings()).hasSize(MAX_MAPPED)));
  }
}
