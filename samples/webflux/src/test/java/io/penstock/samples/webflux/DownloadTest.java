package io.penstock.samples.webflux;

import static io.penstock.samples.webflux.Http.MIB;
import static io.penstock.samples.webflux.Http.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.samples.webflux.Http.Reply;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(SmallStore.class)
class DownloadTest {
  /** Without a length, it lands in regions that end at 65,536, 131,072, 262,144 and 300,000. */
  private static final byte[] BLOB = bytes(300_000);

  private final Http http;

  DownloadTest(Http http) {
    this.http = http;
  }

  @ParameterizedTest
  @CsvSource({
    "0-0, 0, 0",
    "65535-65536, 65535, 65536",
    "65536-131071, 65536, 131071",
    "7-299990, 7, 299990",
    "299999-, 299999, 299999",
    "299000-9999999, 299000, 299999",
    "-10, 299990, 299999",
    "-9999999, 0, 299999"
  })
  void servesARange(String range, int first, int last) throws Exception {
    http.putChunked("/blobs/a", BLOB);
    Reply reply = http.get("/blobs/a", "Range", "bytes=" + range);
    assertThat(reply.status()).isEqualTo(206);
    assertThat(reply.header("Content-Range")).isEqualTo("bytes %d-%d/300000", first, last);
    assertThat(reply.body()).isEqualTo(Arrays.copyOfRange(BLOB, first, last + 1));
  }

  @ParameterizedTest
  @CsvSource({"10, 10-", "10, 20-30", "10, -0", "0, 0-", "0, -1"})
  void refusesARangeBeyondTheEnd(int size, String range) throws Exception {
    http.put("/blobs/a", bytes(size));
    Reply reply = http.get("/blobs/a", "Range", "bytes=" + range);
    assertThat(reply.status()).isEqualTo(416);
    assertThat(reply.header("Content-Range")).isEqualTo("bytes */" + size);
  }

  @ParameterizedTest
  @ValueSource(strings = {"bytes=0-1,4-5", "bytes=5-2", "bytes=x", "lines=1-2"})
  void answersOtherRangesWithTheWhole(String range) throws Exception {
    http.put("/blobs/a", bytes(10));
    Reply reply = http.get("/blobs/a", "Range", range);
    assertThat(reply.status()).isEqualTo(200);
    assertThat(reply.body()).isEqualTo(bytes(10));
  }

  @Test
  void neverResumesInAnotherVersion() throws Exception {
    http.put("/blobs/a", bytes(10));
    String etag = http.get("/blobs/a").header("ETag");
    assertThat(http.get("/blobs/a", "If-None-Match", etag).status()).isEqualTo(304);
    assertThat(http.get("/blobs/a", "Range", "bytes=5-", "If-Range", etag).status()).isEqualTo(206);
    http.put("/blobs/a", bytes(11));
    assertThat(http.get("/blobs/a", "Range", "bytes=5-", "If-Range", etag).body())
        .isEqualTo(bytes(11));
  }

  @Test
  void actuatorCountsTheOneSidedBytes() throws Exception {
    double put = http.metric("penstock.bytes?tag=kind:put");
    double got = http.metric("penstock.bytes?tag=kind:get");
    http.put("/blobs/a", BLOB);
    http.get("/blobs/a", "Range", "bytes=0-99");
    Wait.patiently().until(() -> http.metric("penstock.bytes?tag=kind:put") == put + BLOB.length);
    Wait.patiently().until(() -> http.metric("penstock.bytes?tag=kind:get") == got + 100);
  }

  @Test
  void headGivesTheHeadersAlone() throws Exception {
    http.put("/blobs/a.html", BLOB, "Content-Type", "text/html");
    Reply reply = http.call("HEAD", "/blobs/a.html");
    assertThat(reply.status()).isEqualTo(200);
    assertThat(reply.header("Content-Length")).isEqualTo("300000");
    assertThat(reply.header("Accept-Ranges")).isEqualTo("bytes");
    assertThat(reply.header("Content-Type")).isEqualTo("application/octet-stream");
    assertThat(http.call("HEAD", "/blobs/b").status()).isEqualTo(404);
  }

  @ParameterizedTest
  @ValueSource(strings = {"PUT", "DELETE"})
  void aReaderKeepsItsVersion(String method) throws Exception {
    byte[] blob = bytes(20 * MIB); // More than sockets hold.
    http.put("/blobs/a", blob);
    try (var reader = new RawClient(http, "GET /blobs/a")) {
      assertThat(reader.readHead()).isEqualTo(200);
      assertThat(http.call(method, "/blobs/a").status()).isEqualTo(204);
      assertThat(http.status().usedBytes()).isEqualTo(blob.length);
      assertThat(reader.read(blob.length)).isEqualTo(blob);
      Wait.patiently().until(() -> http.status().usedBytes() == 0);
    }
  }
}
