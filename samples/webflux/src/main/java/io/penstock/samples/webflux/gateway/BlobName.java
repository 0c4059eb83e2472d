package io.penstock.samples.webflux.gateway;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.server.ServerWebInputException;

/**
 * Reads a blob's name from a URL. A {@code @PathVariable} would give two names one blob: it drops
 * what follows a semicolon, and reads all bad UTF-8 as the same character.
 */
final class BlobName {
  private static final int MAX_BYTES = 255;

  private BlobName() {}

  static String of(ServerHttpRequest request) {
    String path = request.getPath().value();
    String escaped = path.substring(path.lastIndexOf('/') + 1).replace("+", "%2B");
    byte[] bytes = URLDecoder.decode(escaped, ISO_8859_1).getBytes(ISO_8859_1);
    if (bytes.length > MAX_BYTES) {
      throw new ServerWebInputException(
          "a blob's name may have at most " + MAX_BYTES + " bytes, not " + bytes.length);
    }
    String name;
    try {
      name = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      throw new ServerWebInputException("a blob's name must be UTF-8", null, e);
    }
    if (name.chars().anyMatch(Character::isISOControl)) {
      throw new ServerWebInputException("a blob's name may not have control characters");
    }
    if (name.equals(".") || name.equals("..")) {
      throw new ServerWebInputException("no browser could fetch a blob named '" + name + "'");
    }
    return name;
  }
}
