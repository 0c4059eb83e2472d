package io.penstock.samples.webflux;

import static io.penstock.samples.webflux.Http.MIB;
import static io.penstock.samples.webflux.Http.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Walks every route, time-out and reconnect with both processes under BlockHound. */
@Tag("once")
class BlockingTest {
  private static final List<String> HOUNDED =
      List.of(
          "-XX:+AllowRedefinitionToAddDeleteMethods",
          "-Djdk.attach.allowAttachSelf=true",
          "-cp",
          System.getProperty("java.class.path"),
          Hounded.class.getName());

  @Test
  void nothingBlocksAnEventLoopOrAProgressThread() throws Exception {
    try (var sample = new Deployment(HOUNDED, "--penstock.blobs.stall-timeout=4s")) {
      Http http = sample.http;
      Jvm firstEngine = sample.engine;
      for (Jvm jvm : List.of(firstEngine, sample.gateway)) {
        assertThat(jvm.awaitOutput("BlockHound is watching: (\\w+)\n")).isEqualTo("true");
      }
      useEveryRoute(http);
      stallUntilDropped(http);
      useRSocket(http);
      firstEngine.close();
      Wait.patiently().until(() -> http.get("/actuator/health").status() == 503);
      assertThat(http.get("/blobs/a").status()).isEqualTo(503);
      assertThat(http.get("/total").status()).isEqualTo(503);
      sample.startEngine();
      Wait.patiently().until(() -> http.get("/status").status() == 200);
      assertThat(http.get("/total").json().get("blobs").asInt()).isZero();

      for (Jvm jvm : List.of(firstEngine, sample.engine, sample.gateway)) {
        assertThat(jvm.output()).doesNotContain(Hounded.FOUND);
      }
    }
  }

  private static void useEveryRoute(Http http) throws Exception {
    assertThat(http.putChunked("/blobs/a", bytes(MIB + 1)).status()).isEqualTo(201);
    assertThat(http.put("/blobs/a", bytes(20 * MIB)).status()).isEqualTo(204);
    assertThat(http.get("/blobs/a", "Range", "bytes=1-").status()).isEqualTo(206);
    assertThat(http.get("/blobs/b").status()).isEqualTo(404);
    assertThat(http.get("/elsewhere").status()).isEqualTo(404);
    for (String path :
        List.of("/", "/flow.js", "/blobs", "/status", "/actuator/health", "/actuator/penstock")) {
      assertThat(http.get(path).status()).as(path).isEqualTo(200);
    }
    assertThat(http.metric("jvm.memory.used")).isPositive();
    try (var ticks = new RawClient(http, "GET /ticks");
        var flow = new RawClient(http, "GET /flows?speed=0")) {
      assertThat(ticks.readEvent().get("sequence").asLong()).isZero();
      String id = flow.readEvent().get("id").asString();
      assertThat(http.call("PUT", "/flows/" + id + "?speed=500").status()).isEqualTo(204);
      Wait.patiently().until(() -> flow.readEvent().get("consumed").asLong() > 100);
    }
  }

  private static void useRSocket(Http http) throws Exception {
    for (String name : List.of("ab", "ac", "b")) {
      http.put("/blobs/" + name, bytes(5));
    }
    assertThat(http.get("/total?prefix=a").text()).isEqualTo("{\"blobs\":2,\"bytes\":10}");
  }

  private static void stallUntilDropped(Http http) throws Exception {
    try (var download = new RawClient(http, "GET /blobs/a");
        var upload = new RawClient(http, "PUT /blobs/b", "Content-Length: 10")) {
      upload.write("01234");
      assertThat(download.readHead()).isEqualTo(200);
      assertThat(upload.readHead()).isEqualTo(408);
      http.clearAndAwaitIdle();
      assertThat(download.read(20 * MIB).length).isLessThan(20 * MIB);
    }
  }
}
