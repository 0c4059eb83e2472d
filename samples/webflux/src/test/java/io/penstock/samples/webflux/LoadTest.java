package io.penstock.samples.webflux;

import static io.penstock.samples.webflux.Http.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Far more data and clients than the 128 MiB heaps could hold, with every Netty buffer tracked. */
@Tag("once")
class LoadTest {
  private static final List<String> TRACK_BUFFERS =
      List.of(
          "-Dio.netty.leakDetection.level=paranoid", "-Dio.netty.leakDetection.targetRecords=0");

  private static Deployment sample;
  private static Http http;

  private final List<RawClient> clients = new ArrayList<>();

  @BeforeAll
  static void start() throws IOException {
    sample = new Deployment(Stream.concat(TRACK_BUFFERS.stream(), Jvm.JAR.stream()).toList());
    http = sample.http;
  }

  @AfterAll
  static void stop() throws Exception {
    try (Deployment ending = sample) {
      // Netty reports a lost buffer after a collection, when it next allocates.
      ending.gateway.memory();
      http.put("/blobs/last", Http.bytes(MIB));
    }
  }

  @AfterEach
  void leaveNothing() throws Exception {
    for (RawClient client : clients) {
      client.close();
    }
    http.clearAndAwaitIdle();
  }

  @Test
  @Tag("long")
  void halfAGibibyteComesBackIdenticalThroughCurl(@TempDir Path folder) throws Exception {
    Path sent = folder.resolve("sent");
    Path received = folder.resolve("received");
    SplittableRandom random = new SplittableRandom(1);
    byte[] block = new byte[MIB];
    try (OutputStream out = Files.newOutputStream(sent)) {
      for (int i = 0; i < 512; i++) {
        random.nextBytes(block);
        out.write(block);
      }
    }
    String url = http.url() + "/blobs/big";
    for (String framing : List.of("Transfer-Encoding:", "Transfer-Encoding: chunked")) {
      Command.curl("--fail", "-H", framing, "-T", sent.toString(), url);
      Command.curl("--fail", "-o", received.toString(), url);
      assertThat(Files.mismatch(sent, received)).as(framing).isEqualTo(-1);
    }
    assertThat(sample.gateway.memory().residentBytes()).isLessThan(400L * MIB);
  }

  @Test
  void theDefaultLimitIsOneGibibyte() throws Exception {
    String expect = "Expect: 100-continue";
    assertThat(open("PUT /blobs/a", expect, "Content-Length: 1073741825").readHead())
        .isEqualTo(413);
    assertThat(open("PUT /blobs/a", expect, "Content-Length: 1073741824").readHead())
        .isEqualTo(100);
  }

  @Test
  void stalledEventClientsLeaveMemoryFlatAndTheOthersServed() throws Exception {
    long ticksBefore = http.status().ticks();
    List<RawClient> reading = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      open("GET /ticks?rate=1000000");
    }
    Wait.patiently().until(() -> http.status().tickSources() == 100);
    AtomicLong last = new AtomicLong(-1);
    Wait.patiently()
        .during(Duration.ofSeconds(1))
        .until(() -> http.status().ticks(), ticks -> last.getAndSet(ticks) == ticks);
    assertThat(last.get() - ticksBefore).isLessThan(100 * 5000);

    for (int i = 0; i < 100; i++) {
      reading.add(open("GET /ticks?rate=50"));
    }
    readInTurn(reading, 0, 50);
    Memory gatewayBefore = sample.gateway.memory();
    Memory engineBefore = sample.engine.memory();
    double directBefore = directMemory();
    readInTurn(reading, 50, 400);

    assertThat(http.status().tickSources()).isEqualTo(200);
    assertFlat("gateway", gatewayBefore, sample.gateway.memory());
    assertFlat("engine", engineBefore, sample.engine.memory());
    assertThat(directMemory() - directBefore).isLessThan(4 * MIB);
  }

  @Test
  void stalledDownloadsHoldLittleMemory() throws Exception {
    byte[] blob = Http.bytes(32 * MIB);
    http.put("/blobs/a", blob);
    for (int i = 0; i < 64; i++) {
      assertThat(open("GET /blobs/a").readHead()).isEqualTo(200);
    }
    assertThat(http.get("/blobs/a").body()).isEqualTo(blob);
    assertThat(http.status().streams()).isGreaterThanOrEqualTo(64);
    assertThat(sample.gateway.memory().heapBytes()).isLessThan(64L * MIB);
    assertThat(directMemory()).isLessThan(64 * MIB);
  }

  @Test
  void abortedDownloadsLeakNothing() throws Exception {
    byte[] blob = Http.bytes(32 * MIB);
    http.putChunked("/blobs/a", blob);
    abortDownloads(50);
    Memory gatewayBefore = sample.gateway.memory();
    Memory engineBefore = sample.engine.memory();
    double filesBefore = http.metric("process.files.open");

    abortDownloads(1000);

    Memory gatewayAfter = sample.gateway.memory();
    Memory engineAfter = sample.engine.memory();
    assertFlat("gateway", gatewayBefore, gatewayAfter);
    assertFlat("engine", engineBefore, engineAfter);
    assertThat(gatewayAfter.penstockObjects() - gatewayBefore.penstockObjects()).isLessThan(100);
    assertThat(engineAfter.penstockObjects() - engineBefore.penstockObjects()).isLessThan(100);
    assertThat(http.metric("process.files.open") - filesBefore).isLessThan(10);
    assertThat(http.get("/blobs/a").body()).isEqualTo(blob);
    assertThat(sample.gateway.output()).doesNotContain("LEAK");
  }

  /** Leaves before the head, after it, and at many points of the body. */
  private static void abortDownloads(int count) throws IOException {
    SplittableRandom random = new SplittableRandom(count);
    for (int i = 0; i < count; i++) {
      try (var client = new RawClient(http, "GET /blobs/a")) {
        if (i % 4 != 0) {
          assertThat(client.readHead()).isEqualTo(200);
          client.read(i % 4 == 1 ? 0 : random.nextInt(MIB / 2));
        }
      }
    }
    Wait.patiently().until(() -> http.status().streams() == 0);
  }

  private static void readInTurn(List<RawClient> clients, long from, long to) throws IOException {
    for (long sequence = from; sequence < to; sequence++) {
      for (RawClient client : clients) {
        assertThat(client.readEvent().get("sequence").asLong()).isEqualTo(sequence);
      }
    }
  }

  private static void assertFlat(String who, Memory before, Memory after) {
    System.out.printf("%s: %s -> %s%n", who, before, after);
    assertThat(after.heapBytes() - before.heapBytes()).as("heap of the " + who).isLessThan(MIB);
  }

  private static double directMemory() throws IOException, InterruptedException {
    return http.metric("jvm.buffer.memory.used?tag=id:direct");
  }

  private RawClient open(String request, String... headers) throws IOException {
    RawClient client = new RawClient(http, request, headers);
    clients.add(client);
    return client;
  }
}
