package io.penstock.samples.webflux.gateway;

import io.penstock.samples.webflux.common.SampleProperties;
import io.penstock.samples.webflux.protocol.BlobProtocol.Entry;
import io.penstock.samples.webflux.protocol.BlobProtocol.Layout;
import io.penstock.samples.webflux.protocol.Precondition;
import java.time.Duration;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebInputException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Blobs over HTTP. Bodies pass through in chunks, and are never held whole. */
@RestController
final class BlobController {
  private final BlobClient blobs;
  private final Duration stallTimeout;

  BlobController(BlobClient blobs, SampleProperties properties) {
    this.blobs = blobs;
    this.stallTimeout = properties.blobs().stallTimeout();
  }

  @GetMapping("/blobs")
  Flux<Entry> list(
      @RequestParam(defaultValue = "") String prefix,
      @RequestParam(defaultValue = "" + Integer.MAX_VALUE) int limit) {
    if (limit < 1) {
      throw new ServerWebInputException("limit must be positive, not " + limit);
    }
    return blobs.list(prefix).take(limit);
  }

  @DeleteMapping("/blobs/{name}")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  Mono<Void> delete(ServerHttpRequest request) {
    return blobs.delete(BlobName.of(request), Preconditions.of(request.getHeaders()));
  }

  @PutMapping("/blobs/{name}")
  Mono<ResponseEntity<Void>> put(ServerHttpRequest request, ServerHttpResponse response) {
    if (request.getHeaders().containsHeader(HttpHeaders.CONTENT_RANGE)) {
      throw new ServerWebInputException("a blob is put whole; leave out Content-Range");
    }
    Entry announced = new Entry(BlobName.of(request), request.getHeaders().getContentLength());
    Flux<byte[]> body =
        request
            .getBody()
            .map(BlobController::copyAndRelease)
            .timeout(stallTimeout, Mono.error(this::stalled))
            .concatWith(Mono.fromRunnable(() -> checkWhole(response)));
    return blobs
        .write(announced, Preconditions.of(request.getHeaders()), body)
        .map(
            stored ->
                ResponseEntity.status(stored.created() ? HttpStatus.CREATED : HttpStatus.NO_CONTENT)
                    .eTag(Precondition.etag(stored.version()))
                    .build());
  }

  @GetMapping("/blobs/{name}")
  Mono<Void> get(ServerWebExchange exchange) {
    return blobs.read(BlobName.of(exchange.getRequest()), reader -> send(exchange, reader));
  }

  private Mono<Void> send(ServerWebExchange exchange, BlobReader reader) {
    Layout blob = reader.layout();
    ServerHttpRequest request = exchange.getRequest();
    ServerHttpResponse response = exchange.getResponse();
    String etag = Precondition.etag(blob.version());
    Preconditions.ofReader(request.getHeaders()).check(BlobName.of(request), etag);
    if (exchange.checkNotModified(etag)) {
      return Mono.empty();
    }
    HttpHeaders headers = response.getHeaders();
    headers.setContentType(MediaType.APPLICATION_OCTET_STREAM);
    headers.set("X-Content-Type-Options", "nosniff");
    headers.set(HttpHeaders.ACCEPT_RANGES, "bytes");

    ByteRange range = ByteRange.requested(request, blob.size(), etag).orElse(null);
    if (range == null) {
      range = new ByteRange(0, blob.size());
    } else if (range.length() == 0) {
      response.setStatusCode(HttpStatus.REQUESTED_RANGE_NOT_SATISFIABLE);
      headers.set(HttpHeaders.CONTENT_RANGE, "bytes */" + blob.size());
    } else {
      response.setStatusCode(HttpStatus.PARTIAL_CONTENT);
      headers.set(
          HttpHeaders.CONTENT_RANGE,
          "bytes " + range.start() + "-" + (range.end() - 1) + "/" + blob.size());
    }
    headers.setContentLength(range.length());
    if (range.length() == 0 || HttpMethod.HEAD.equals(request.getMethod())) {
      return Mono.empty();
    }
    ClientSocket.dropIfStalled(response, stallTimeout);
    return ClientSocket.writeInTurn(response, reader.read(range));
  }

  /** An array needs no release, so nothing downstream can leak it, whenever the client leaves. */
  private static byte[] copyAndRelease(DataBuffer buffer) {
    try {
      byte[] bytes = new byte[buffer.readableByteCount()];
      buffer.read(bytes);
      return bytes;
    } finally {
      DataBufferUtils.release(buffer);
    }
  }

  /** Reactor Netty answers a malformed chunk itself, and then ends the body as if it were whole. */
  private static void checkWhole(ServerHttpResponse response) {
    if (ClientSocket.isAnswered(response)) {
      throw new ServerWebInputException("the body is malformed");
    }
  }

  private ResponseStatusException stalled() {
    return new ResponseStatusException(
        HttpStatus.REQUEST_TIMEOUT,
        "the body stood still for " + stallTimeout.toMillis() + " ms, so the upload was dropped");
  }
}
