package io.penstock.bench;

import io.penstock.bench.work.Metric;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One test of {@code ucx_perftest}, started anew for each round and pinned to two CPUs. */
record Ucx(List<String> test, Map<String, String> environment) implements Contestant {
  private static final int MIB = 1 << 20;

  /** A put or get at the transport layer, which names {@code cma} and so can use nothing else. */
  static Ucx overCma(String test, int size) {
    return new Ucx(
        List.of("-t", test, "-s", "" + size, "-x", "cma", "-d", "memory", "-D", "zcopy"),
        Map.of("UCX_CMA_SEG_SIZE", "1m"));
  }

  /** Active messages over whichever shared-memory transport UCX prefers. */
  static Ucx messages(int size) {
    List<String> test = new ArrayList<>(List.of("-t", "ucp_am_bw", "-s", "" + size));
    if (size >= MIB) {
      test.add("-z");
    }
    return new Ucx(test, Map.of("UCX_TLS", "sm,self", "UCX_CMA_SEG_SIZE", "1m"));
  }

  /** UCX gives huge pages only to buffers above 1 MiB. A stride of 2 MiB enlarges the buffer. */
  Ucx onHugePages() {
    List<String> strided = new ArrayList<>(test);
    strided.addAll(List.of("-i", "" + 2 * MIB));
    Map<String, String> huge = new HashMap<>(environment);
    huge.put("UCX_ALLOC_PRIO", "thp,mmap");
    return new Ucx(strided, huge);
  }

  @Override
  public Map<Metric, Double> run(long count) {
    List<String> cpus = Machine.twoCpus();
    List<String> client = new ArrayList<>(List.of("ucx_perftest", "127.0.0.1", "-f", "-v"));
    client.addAll(List.of("-c", cpus.get(1), "-n", "" + count, "-w", "" + (count / 10 + 1)));
    client.addAll(test);
    List<String> output =
        NativeTool.run(List.of("ucx_perftest", "-c", cpus.get(0)), client, environment);
    for (String line : output) {
      // The columns run from the iterations to the overall message rate.
      String[] columns = line.strip().split(",", -1);
      if (columns[0].equals("" + count)) {
        return Map.of(Metric.RATE, Double.valueOf(columns[columns.length - 1]));
      }
    }
    throw new IllegalStateException("ucx_perftest reported no " + count + " iterations: " + output);
  }
}
