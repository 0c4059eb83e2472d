package io.penstock.samples.webflux;

import static io.penstock.samples.webflux.Http.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.samples.webflux.Http.Reply;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(SmallStore.class)
class PreconditionTest {
  private final Http http;

  PreconditionTest(Http http) {
    this.http = http;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          If-Match      | ETAG           | true
          If-Match      | "other", ETAG  | true
          If-Match      | *              | true
          If-Match      | "other"        | false
          If-Match      | "*"            | false
          If-Match      | W/ETAG         | false
          If-Match      | unquoted       | false
          If-None-Match | "other"        | true
          If-None-Match | *              | false
          If-None-Match | "other", ETAG  | false
          If-None-Match | W/ETAG         | false
          """)
  void changesABlobOnlyIfThePreconditionHolds(String header, String value, boolean holds)
      throws Exception {
    for (String method : List.of("PUT", "DELETE")) {
      String etag = http.put("/blobs/a", bytes(7)).header("ETag");
      assertThat(http.call(method, "/blobs/a", header, value.replace("ETAG", etag)).status())
          .isEqualTo(holds ? 204 : 412);
      assertThat(http.get("/blobs/a").header("ETag").equals(etag)).isEqualTo(!holds);
    }
  }

  @Test
  void aMissingBlobMatchesNothing() throws Exception {
    assertThat(http.put("/blobs/a", bytes(1), "If-Match", "*").status()).isEqualTo(412);
    assertThat(http.call("DELETE", "/blobs/a", "If-Match", "*").status()).isEqualTo(404);
    assertThat(http.put("/blobs/a", bytes(1), "If-None-Match", "*").status()).isEqualTo(201);
  }

  @Test
  void ofTwoWritersWhoReadOneVersionTheFirstToFinishWins() throws Exception {
    String etag = http.put("/blobs/a", bytes(7)).header("ETag");
    try (var slow = new RawClient(http, "PUT /blobs/a", "Content-Length: 2", "If-Match: " + etag)) {
      slow.write("0");
      Wait.patiently().until(() -> http.status().regions() == 2);
      assertThat(http.put("/blobs/a", bytes(9), "If-Match", etag).status()).isEqualTo(204);
      slow.write("1");
      assertThat(slow.readHead()).isEqualTo(412);
    }
    assertThat(http.get("/blobs/a").body()).isEqualTo(bytes(9));
    try (var late = new RawClient(http, "PUT /blobs/a", "Content-Length: 2", "If-Match: " + etag)) {
      assertThat(late.readHead()).as("before its body").isEqualTo(412);
    }
  }

  @Test
  void aReaderCanDemandAVersion() throws Exception {
    String etag = http.put("/blobs/a", bytes(7)).header("ETag");
    assertThat(http.get("/blobs/a", "If-Match", etag).status()).isEqualTo(200);
    assertThat(http.get("/blobs/a", "If-Match", "\"other\"").status()).isEqualTo(412);
  }

  @ParameterizedTest
  @ValueSource(strings = {"bytes=0-1", "bytes=99-"})
  void headIgnoresARange(String range) throws Exception {
    http.put("/blobs/a", bytes(7));
    Reply reply = http.call("HEAD", "/blobs/a", "Range", range);
    assertThat(reply.status()).isEqualTo(200);
    assertThat(reply.header("Content-Length")).isEqualTo("7");
    assertThat(reply.header("Content-Range")).isEmpty();
  }
}
