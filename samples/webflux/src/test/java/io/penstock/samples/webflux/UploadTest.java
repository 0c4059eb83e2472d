package io.penstock.samples.webflux;

import static io.penstock.samples.webflux.Http.MIB;
import static io.penstock.samples.webflux.Http.bytes;
import static io.penstock.samples.webflux.SmallStore.CAPACITY;
import static io.penstock.samples.webflux.SmallStore.MAX_COUNT;
import static io.penstock.samples.webflux.SmallStore.MAX_SIZE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.samples.webflux.Http.Reply;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(SmallStore.class)
class UploadTest {
  private final Http http;

  UploadTest(Http http) {
    this.http = http;
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 65_535, 65_536, 65_537, 8 * MIB, 8 * MIB + 1, MAX_SIZE})
  void comesBackIdenticalWithAndWithoutALength(int size) throws Exception {
    byte[] blob = bytes(size);
    assertThat(http.put("/blobs/a", blob).status()).isEqualTo(201);
    assertThat(http.get("/blobs/a").body()).isEqualTo(blob);
    http.clearAndAwaitIdle();

    assertThat(http.putChunked("/blobs/a", blob).status()).isEqualTo(201);
    assertThat(http.status().usedBytes()).isEqualTo(size);
    Reply reply = http.get("/blobs/a");
    assertThat(reply.status()).isEqualTo(200);
    assertThat(reply.body()).isEqualTo(blob);
  }

  /** Chunks arrive on the event loop just as the progress thread asks for more. */
  @Test
  void manyTinyChunksAllArrive() throws Exception {
    int chunk = 8;
    byte[] blob = bytes(4 * MIB);
    var body = new ByteArrayOutputStream();
    for (int at = 0; at < blob.length; at += chunk) {
      body.writeBytes((chunk + "\r\n").getBytes(US_ASCII));
      body.write(blob, at, chunk);
      body.writeBytes("\r\n".getBytes(US_ASCII));
    }
    try (var client = new RawClient(http, "PUT /blobs/a", "Transfer-Encoding: chunked")) {
      client.write(body.toByteArray());
      client.write("0\r\n\r\n");
      assertThat(client.readHead()).isEqualTo(201);
    }
    assertThat(Arrays.mismatch(http.get("/blobs/a").body(), blob)).isEqualTo(-1);
  }

  @Test
  void isVisibleOnlyWhenComplete() throws Exception {
    try (var client = new RawClient(http, "PUT /blobs/a", "Content-Length: 10")) {
      client.write("01234");
      Wait.patiently().until(() -> http.status().regions() == 1);
      assertThat(http.get("/blobs/a").status()).isEqualTo(404);
      assertThat(http.get("/blobs").json()).isEmpty();
      client.write("56789");
      assertThat(client.readHead()).isEqualTo(201);
    }
    assertThat(http.get("/blobs/a").text()).isEqualTo("0123456789");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Content-Length: 1000", "Transfer-Encoding: chunked"})
  void abortLeavesTheOldVersionAndFreesTheRoom(String framing) throws Exception {
    http.put("/blobs/a", bytes(7));
    try (var client = new RawClient(http, "PUT /blobs/a", framing)) {
      client.write("5\r\nhello\r\n");
      Wait.patiently().until(() -> http.status().regions() == 2);
    }
    Wait.patiently().until(() -> http.status().usedBytes() == 7);
    assertThat(http.get("/blobs/a").body()).isEqualTo(bytes(7));
  }

  @Test
  void malformedChunkStoresNothing() throws Exception {
    try (var client = new RawClient(http, "PUT /blobs/a", "Transfer-Encoding: chunked")) {
      client.write("5\r\nhello\r\n");
      Wait.patiently().until(() -> http.status().regions() == 1);
      client.write("not a length\r\n");
      assertThat(client.readHead()).isEqualTo(400);
    }
    Wait.patiently().until(() -> http.status().streams() == 0);
    assertThat(http.get("/blobs/a").status()).isEqualTo(404);
  }

  @Test
  void replacesAndDeletes() throws Exception {
    assertThat(http.put("/blobs/a", bytes(100)).status()).isEqualTo(201);
    assertThat(http.put("/blobs/a", bytes(50)).status()).isEqualTo(204);
    assertThat(http.get("/blobs/a").body()).isEqualTo(bytes(50));
    assertThat(http.call("DELETE", "/blobs/a").status()).isEqualTo(204);
    assertThat(http.call("DELETE", "/blobs/a").status()).isEqualTo(404);
    assertThat(http.get("/blobs/a").status()).isEqualTo(404);
  }

  @Test
  void tooLargeIsRefusedBeforeTheBodyIsSent() throws Exception {
    String length = "Content-Length: " + (MAX_SIZE + 1);
    try (var client = new RawClient(http, "PUT /blobs/a", length, "Expect: 100-continue")) {
      assertThat(client.readHead()).isEqualTo(413);
    }
  }

  @Test
  void tooLargeIsRefusedToAClientThatSendsItAll() throws Exception {
    byte[] blob = bytes(MAX_SIZE + 1);
    assertThat(http.put("/blobs/a", blob).status()).isEqualTo(413);
    Reply reply = http.putChunked("/blobs/a", blob);
    assertThat(reply.status()).isEqualTo(413);
    assertThat(reply.text()).contains("" + MAX_SIZE, "penstock.blobs.max-size");
    assertThat(http.get("/blobs/a").status()).isEqualTo(404);
  }

  @Test
  void fillsToTheLastByteAndNoFurther() throws Exception {
    int free = CAPACITY - MAX_SIZE;
    http.put("/blobs/a", bytes(MAX_SIZE));
    Reply reply = http.put("/blobs/b", bytes(free + 1));
    assertThat(reply.status()).isEqualTo(507);
    assertThat(reply.text()).contains("penstock.blobs.capacity");
    assertThat(http.putChunked("/blobs/b", bytes(free + MIB)).status()).isEqualTo(507);
    Wait.patiently().until(() -> http.status().usedBytes() == MAX_SIZE);
    assertThat(http.putChunked("/blobs/b", bytes(free)).status()).isEqualTo(201);
  }

  @Test
  void boundsTheNumberOfBlobs() throws Exception {
    try (var late = new RawClient(http, "PUT /blobs/late", "Content-Length: 1")) {
      Wait.patiently().until(() -> http.status().usedBytes() == 1);
      for (int i = 0; i < MAX_COUNT; i++) {
        assertThat(http.put("/blobs/" + i, bytes(0)).status()).isEqualTo(201);
      }
      late.write("x");
      assertThat(late.readHead()).isEqualTo(507);
    }
    assertThat(http.put("/blobs/more", bytes(0)).text()).contains("penstock.blobs.max-count");
    assertThat(http.put("/blobs/0", bytes(1)).status()).isEqualTo(204);
  }

  @Test
  void partOfABlobIsNotTakenForTheWhole() throws Exception {
    assertThat(http.put("/blobs/a", bytes(5), "Content-Range", "bytes 5-9/10").status())
        .isEqualTo(400);
  }

  @ParameterizedTest
  @ValueSource(strings = {"a b+c", "a;b=c", "../x/y", "100%", "größe 水 🌊", "\"<i>&", "a.json"})
  void keepsOddNames(String name) throws Exception {
    assertThat(http.put(Http.pathOf(name), bytes(3)).status()).isEqualTo(201);
    assertThat(http.get(Http.pathOf(name)).body()).isEqualTo(bytes(3));
    assertThat(http.get("/blobs").json().at("/0/name").asString()).isEqualTo(name);
  }

  @Test
  void keepsUnescapedPlusAndSemicolon() throws Exception {
    http.put("/blobs/a+b;c", bytes(3));
    assertThat(http.get("/blobs").json().at("/0/name").asString()).isEqualTo("a+b;c");
  }

  @Test
  void refusesBadNames() throws Exception {
    for (String name : new String[] {"a%0Ab", "%00", "%FF", "%2E%2E", "%zz", "x".repeat(256)}) {
      try (var client = new RawClient(http, "PUT /blobs/" + name, "Content-Length: 0")) {
        assertThat(client.readHead()).as(name).isEqualTo(400);
      }
    }
    assertThat(http.put("/blobs/" + "x".repeat(255), bytes(0)).status()).isEqualTo(201);
  }

  @Test
  void listsByPrefixUpToALimit() throws Exception {
    for (String name : new String[] {"c", "b2", "b1", "a"}) {
      http.put("/blobs/" + name, bytes(1));
    }
    assertThat(http.get("/blobs?prefix=b").json().findValuesAsString("name"))
        .containsExactly("b1", "b2");
    assertThat(http.get("/blobs?limit=1").text()).isEqualTo("[{\"name\":\"a\",\"size\":1}]");
    assertThat(http.get("/blobs?limit=0").status()).isEqualTo(400);
  }
}
