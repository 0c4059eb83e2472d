package io.penstock.spark;

import static org.apache.spark.sql.functions.expr;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.ShuffledRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;
import scala.math.Ordering;
import scala.math.Ordering$;
import scala.reflect.ClassTag;

/** Jobs whose answers do not depend on the order in which blocks arrive. */
enum Job {
  RDD_COMBINED_BY_MAPS {
    @Override
    List<?> run(SparkSession spark) {
      return sorted(pairs(spark).reduceByKey(Long::sum, 3).collect());
    }
  },
  RDD_COMBINED_BY_REDUCERS {
    @Override
    List<?> run(SparkSession spark) {
      return sorted(pairs(spark).groupByKey(3).mapValues(Job::sorted).collect());
    }
  },
  RDD_SORT {
    @Override
    List<?> run(SparkSession spark) {
      return pairs(spark).mapToPair(Tuple2::swap).sortByKey(false, 3).collect();
    }
  },
  RDD_COMBINED_AND_SORTED {
    @Override
    List<?> run(SparkSession spark) {
      List<Object> answers = new ArrayList<>();
      for (boolean byMaps : List.of(true, false)) {
        // A combiner is a count, so taking it for a value, or the reverse, changes the answer.
        JavaPairRDD<Integer, Long> counts =
            pairs(spark)
                .combineByKey(
                    value -> 1L,
                    (count, value) -> count + 1,
                    Long::sum,
                    new HashPartitioner(2),
                    byMaps,
                    null);
        Ordering<Integer> descending =
            Ordering$.MODULE$.comparatorToOrdering(Collections.reverseOrder());
        @SuppressWarnings("unchecked")
        var shuffled = (ShuffledRDD<Integer, Long, Long>) counts.rdd();
        answers.addAll(
            JavaPairRDD.fromRDD(
                    shuffled.setKeyOrdering(descending),
                    ClassTag.<Integer>apply(Integer.class),
                    ClassTag.<Long>apply(Long.class))
                .collect());
      }
      return answers;
    }
  },
  RDD_EMPTY_PARTITIONS {
    @Override
    List<?> run(SparkSession spark) {
      // Two of the four map outputs are empty, and so are seven of the eight partitions.
      return pairs(spark)
          .filter(pair -> pair._1() == 5 && pair._2() < ROWS / 2)
          .partitionBy(new HashPartitioner(8))
          .glom()
          .map(Job::sorted)
          .collect();
    }
  },
  RDD_LARGE_BLOCKS {
    @Override
    List<?> run(SparkSession spark) {
      return checksums(noise(spark, 4, 2, 1 << 20));
    }
  },
  SQL_AGGREGATION {
    @Override
    List<?> run(SparkSession spark) {
      return sorted(table(spark).groupBy(expr("id % 997")).agg(expr("sum(id)")).collectAsList());
    }
  },
  SQL_SORT {
    @Override
    List<?> run(SparkSession spark) {
      return table(spark).orderBy(expr("xxhash64(id)")).collectAsList();
    }
  },
  SQL_SKEWED_JOIN {
    @Override
    List<?> run(SparkSession spark) {
      Dataset<Row> skewed = table(spark).selectExpr("if(id % 10 = 0, id, 7) as k", "xxhash64(id)");
      Dataset<Row> joined = skewed.join(table(spark).selectExpr("id as k", "-id"), "k");
      List<Row> rows = joined.collectAsList();
      String plan = joined.queryExecution().executedPlan().toString();
      if (!plan.contains("skew=true")) {
        throw new AssertionError("the join was not split as a skewed one: " + plan);
      }
      return sorted(rows);
    }
  },
  SQL_EMPTY_PARTITIONS {
    @Override
    List<?> run(SparkSession spark) {
      return sorted(
          table(spark).where("id % 1000 = 1").repartition(16, expr("id % 2000")).collectAsList());
    }
  };

  static final int MAPS = 4;
  private static final int ROWS = 20_000;

  abstract List<?> run(SparkSession spark);

  List<String> answer(SparkSession spark) {
    return run(spark).stream().map(Object::toString).toList();
  }

  private static JavaSparkContext context(SparkSession spark) {
    return JavaSparkContext.fromSparkContext(spark.sparkContext());
  }

  private static JavaPairRDD<Integer, Long> pairs(SparkSession spark) {
    return context(spark)
        .parallelize(IntStream.range(0, ROWS).boxed().toList(), MAPS)
        .mapToPair(i -> new Tuple2<>(i % 101, (long) i));
  }

  private static Dataset<Row> table(SparkSession spark) {
    spark.conf().set("spark.sql.shuffle.partitions", 16);
    spark.conf().set("spark.sql.autoBroadcastJoinThreshold", -1);
    spark.conf().set("spark.sql.adaptive.advisoryPartitionSizeInBytes", "64k");
    spark.conf().set("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "64k");
    return spark.range(0, ROWS, 1, MAPS).toDF();
  }

  /** Returns a shuffle in which each block is one array of random bytes. */
  static JavaPairRDD<Integer, byte[]> noise(SparkSession spark, int maps, int reducers, int bytes) {
    return context(spark)
        .parallelize(IntStream.range(0, maps * reducers).boxed().toList(), maps)
        .mapToPair(block -> new Tuple2<>(block, noise(block, bytes)))
        .partitionBy(new HashPartitioner(reducers));
  }

  static int shuffleId(JavaPairRDD<?, ?> shuffled) {
    return ((ShuffleDependency<?, ?, ?>) shuffled.rdd().dependencies().head()).shuffleId();
  }

  static byte[] noise(int seed, int length) {
    byte[] bytes = new byte[length];
    new Random(seed).nextBytes(bytes);
    return bytes;
  }

  static List<String> checksums(JavaPairRDD<Integer, byte[]> noise) {
    return sorted(noise.mapValues(Arrays::hashCode).collect());
  }

  /** Returns the checksums that {@link #noise} must arrive with. */
  static List<String> checksums(int blocks, int bytes) {
    return sorted(
        IntStream.range(0, blocks)
            .mapToObj(block -> new Tuple2<>(block, Arrays.hashCode(noise(block, bytes))))
            .toList());
  }

  private static List<String> sorted(Iterable<?> items) {
    List<String> texts = new ArrayList<>();
    items.forEach(item -> texts.add(item.toString()));
    texts.sort(null);
    return texts;
  }
}
