package io.penstock.spark;

import java.io.InputStream;
import org.apache.spark.Aggregator;
import org.apache.spark.InterruptibleIterator;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.internal.config.package$;
import org.apache.spark.io.CompressionCodec;
import org.apache.spark.io.CompressionCodec$;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.serializer.SerializerInstance;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.checksum.RowBasedChecksum;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockFetcherIterator;
import org.apache.spark.util.CompletionIterator;
import org.apache.spark.util.SystemClock;
import org.apache.spark.util.collection.ExternalSorter;
import scala.Option;
import scala.Product2;
import scala.Tuple2;
import scala.Tuple3;
import scala.collection.Iterator;
import scala.collection.Seq;
import scala.runtime.BoxedUnit;

/**
 * Turns a reduce task's blocks into records, combined and sorted as its dependency asks. Spark's
 * own reader does the same, but cannot be given another client.
 */
record BlockReader<K, C>(
    ShuffleDependency<K, Object, C> dependency,
    Iterator<Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>>> blocks,
    boolean wantsRanges,
    BlockStoreClient client,
    TaskContext context,
    ShuffleReadMetricsReporter metrics)
    implements ShuffleReader<K, C> {
  private static final package$ SPARK = package$.MODULE$;

  @Override
  public Iterator<Product2<K, C>> read() {
    Iterator<Product2<K, Object>> records = interruptible(records());
    if (dependency.keyOrdering().isDefined()) {
      return interruptible(sorted(records));
    }
    if (dependency.aggregator().isDefined()) {
      return interruptible(cast(aggregator().combineValuesByKey(records, context)));
    }
    return cast(records);
  }

  private Iterator<Product2<K, Object>> records() {
    SerializerInstance serializer = dependency.serializer().newInstance();
    Iterator<Tuple2<Object, Object>> counted =
        streams()
            .<Tuple2<Object, Object>>flatMap(
                block -> serializer.deserializeStream(block._2()).asKeyValueIterator())
            .map(
                record -> {
                  metrics.incRecordsRead(1);
                  return record;
                });
    return cast(
        CompletionIterator.apply(
            counted,
            () -> {
              context.taskMetrics().mergeShuffleReadMetrics();
              return BoxedUnit.UNIT;
            }));
  }

  private Iterator<Tuple2<BlockId, InputStream>> streams() {
    SparkEnv env = SparkEnv.get();
    SparkConf conf = env.conf();
    return new ShuffleBlockFetcherIterator(
            context,
            client,
            env.blockManager(),
            env.mapOutputTracker(),
            blocks,
            env.serializerManager()::wrapStream,
            (Long) conf.get(SPARK.REDUCER_MAX_SIZE_IN_FLIGHT()) << 20,
            (Integer) conf.get(SPARK.REDUCER_MAX_REQS_IN_FLIGHT()),
            (Integer) conf.get(SPARK.REDUCER_MAX_BLOCKS_IN_FLIGHT_PER_ADDRESS()),
            (Long) conf.get(SPARK.MAX_REMOTE_BLOCK_SIZE_FETCH_TO_MEM()),
            (Integer) conf.get(SPARK.SHUFFLE_MAX_ATTEMPTS_ON_NETTY_OOM()),
            isOn(conf, SPARK.SHUFFLE_DETECT_CORRUPT()),
            isOn(conf, SPARK.SHUFFLE_DETECT_CORRUPT_MEMORY()),
            isOn(conf, SPARK.SHUFFLE_CHECKSUM_ENABLED()),
            conf.get(SPARK.SHUFFLE_CHECKSUM_ALGORITHM()),
            metrics,
            wantsRanges && blocksConcatenate(conf),
            new SystemClock())
        .toCompletionIterator();
  }

  /** Returns whether adjacent blocks of a file can be read as one stream. */
  private boolean blocksConcatenate(SparkConf conf) {
    return dependency.serializer().supportsRelocationOfSerializedObjects()
        && !isOn(conf, SPARK.IO_ENCRYPTION_ENABLED())
        && (!isOn(conf, SPARK.SHUFFLE_COMPRESS())
            || CompressionCodec$.MODULE$.supportsConcatenationOfSerializedStreams(
                CompressionCodec.createCodec(conf)));
  }

  private static boolean isOn(SparkConf conf, ConfigEntry<Object> setting) {
    return (Boolean) conf.get(setting);
  }

  /** Returns an aggregator of what the map side wrote, which may be combiners and not values. */
  @SuppressWarnings("unchecked")
  private Aggregator<K, Object, C> aggregator() {
    Aggregator<K, Object, C> ofValues = dependency.aggregator().get();
    if (!dependency.mapSideCombine()) {
      return ofValues;
    }
    scala.Function2<C, C, C> merge = ofValues.mergeCombiners();
    return new Aggregator<>(first -> (C) first, (sum, next) -> merge.apply(sum, (C) next), merge);
  }

  private Iterator<Product2<K, C>> sorted(Iterator<Product2<K, Object>> records) {
    return new ExternalSorter<K, Object, C>(
            context,
            dependency.aggregator().map(unused -> aggregator()),
            Option.empty(),
            dependency.keyOrdering(),
            dependency.serializer(),
            new RowBasedChecksum[0])
        .insertAllAndUpdateMetrics(records);
  }

  private <T> Iterator<T> interruptible(Iterator<T> records) {
    return new InterruptibleIterator<>(context, records);
  }

  /** Scala's iterators are covariant, which Java cannot see. */
  @SuppressWarnings("unchecked")
  private static <T> Iterator<T> cast(Iterator<?> records) {
    return (Iterator<T>) records;
  }
}
