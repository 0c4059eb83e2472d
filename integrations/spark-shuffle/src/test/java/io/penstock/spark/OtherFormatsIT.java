package io.penstock.spark;

import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Tag;

/** The contract with encrypted files, another serializer and codec, and nothing pooled. */
@Tag("long")
class OtherFormatsIT extends ClusterContract {
  @Override
  String transport() {
    return "cma";
  }

  @Override
  SparkConf configure(SparkConf conf) {
    return conf.set("spark.io.encryption.enabled", "true")
        .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
        .set("spark.io.compression.codec", "snappy")
        .set("spark.shuffle.detectCorrupt.useExtraMemory", "true")
        .set("spark.shuffle.penstock.threads", "2")
        .set("spark.shuffle.penstock.maxIdleMemory", "0");
  }

  /** Each block is encrypted by itself. */
  @Override
  boolean mergesRanges() {
    return false;
  }
}
