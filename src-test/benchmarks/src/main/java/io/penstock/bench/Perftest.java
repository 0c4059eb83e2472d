package io.penstock.bench;

import io.penstock.bench.work.Metric;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** {@code ib_write_bw} or {@code ib_send_lat} with 64 bytes, started anew for each round. */
record Perftest(RdmaDevice device, boolean isLatency) implements Contestant {
  /** Requests for each post. The count must be a multiple of it, and fill the send queue. */
  private static final int BATCH = 32;

  private static final int LEAST = 128;

  @Override
  public Map<Metric, Double> run(long count) {
    long iterations = Math.max(LEAST, count - count % BATCH);
    List<String> server = new ArrayList<>(List.of(isLatency ? "ib_send_lat" : "ib_write_bw"));
    server.addAll(List.of("-d", device.name(), "-F", "-s", "64", "-n", "" + iterations));
    if (!isLatency) {
      server.addAll(List.of("-N", "-I", "64", "-l", "" + BATCH, "-Q", "" + BATCH));
    }
    List<String> client = new ArrayList<>(server);
    client.add("127.0.0.1");
    List<String> output = NativeTool.run(server, client, Map.of());
    for (String line : output) {
      String[] columns = line.strip().split("\\s+", -1);
      if (columns.length >= 5 && columns[0].equals("64") && columns[1].equals("" + iterations)) {
        // Millions a second, or the median of half a round trip in microseconds.
        double value = Double.parseDouble(columns[4]);
        return isLatency
            ? Map.of(Metric.P50, 2 * value, Metric.RATE, 1e6 / (2 * value))
            : Map.of(Metric.RATE, value * 1e6);
      }
    }
    throw new IllegalStateException(server.get(0) + " reported no result: " + output);
  }
}
