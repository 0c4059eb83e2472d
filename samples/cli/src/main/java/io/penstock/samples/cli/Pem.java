package io.penstock.samples.cli;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads certificates and keys from PEM files, which may hold both, and other text between them. */
final class Pem {
  private static final int MAX_FILE = 4 << 20;
  private static final Pattern BLOCK =
      Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END \\1-----", Pattern.DOTALL);
  private static final String PKCS8 = "PRIVATE KEY";

  /** For each kind of key that is taken, a signature that it can make. */
  private static final Map<String, String> SIGNATURES =
      Map.of("RSA", "SHA256withRSA", "EC", "SHA256withECDSA", "EdDSA", "EdDSA");

  private static final int DER_INTEGER = 0x02;
  private static final int DER_OCTET_STRING = 0x04;
  private static final int DER_SEQUENCE = 0x30;
  private static final int DER_LONG_LENGTH = 0x80;

  private Pem() {}

  /** Returns a file's certificates in order, of which there is one at least. */
  static List<Certificate> certificates(Path file) {
    List<Certificate> all = new ArrayList<>();
    try {
      CertificateFactory factory = CertificateFactory.getInstance("X.509");
      for (MatchResult block : blocks(file, "CERTIFICATE")) {
        all.add(factory.generateCertificate(new ByteArrayInputStream(body(block))));
      }
    } catch (CertificateException | IllegalArgumentException e) {
      throw new Failure(file + " holds a damaged certificate: " + e.getMessage(), e);
    }
    return all;
  }

  /** Returns a file's first key, which must be that of a certificate. */
  static PrivateKey key(Path file, PublicKey certified) {
    MatchResult block = blocks(file, PKCS8).get(0);
    if (block.group().contains("ENCRYPTED")) {
      throw new Failure(
          "the key in "
              + file
              + " has a passphrase; write it out without one, with `openssl pkey`");
    }
    String signature = SIGNATURES.get(certified.getAlgorithm());
    if (signature == null) {
      throw new Failure(
          "the certificate's key is " + certified.getAlgorithm() + "; use RSA, EC or EdDSA");
    }
    String mismatch = "the key in " + file + " is not that of the first certificate in --tls-cert";
    try {
      byte[] encoded = block.group(1).equals(PKCS8) ? body(block) : asPkcs8(body(block), certified);
      PrivateKey key =
          KeyFactory.getInstance(certified.getAlgorithm())
              .generatePrivate(new PKCS8EncodedKeySpec(encoded));
      if (!arePair(key, certified, Signature.getInstance(signature))) {
        throw new Failure(mismatch);
      }
      return key;
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw new Failure(mismatch + ", or is damaged", e);
    }
  }

  private static boolean arePair(PrivateKey key, PublicKey certified, Signature signature)
      throws GeneralSecurityException {
    signature.initSign(key);
    signature.update(certified.getEncoded());
    byte[] signed = signature.sign();
    signature.initVerify(certified);
    signature.update(certified.getEncoded());
    return signature.verify(signed);
  }

  /**
   * Wraps an {@code RSA PRIVATE KEY} or {@code EC PRIVATE KEY} in the one form that the JDK reads:
   * a version, the algorithm, and the key. The algorithm is the first element of the public key.
   */
  private static byte[] asPkcs8(byte[] key, PublicKey certified) {
    ByteBuffer publicKey = ByteBuffer.wrap(certified.getEncoded());
    readHeader(publicKey);
    byte[] algorithm = new byte[readHeader(publicKey)];
    publicKey.get(algorithm);
    return der(
        DER_SEQUENCE,
        der(DER_INTEGER, new byte[1]),
        der(DER_SEQUENCE, algorithm),
        der(DER_OCTET_STRING, key));
  }

  /** Moves past an element's tag and length, and returns the length. */
  private static int readHeader(ByteBuffer der) {
    der.get();
    int first = Byte.toUnsignedInt(der.get());
    int length = first < DER_LONG_LENGTH ? first : 0;
    for (int i = DER_LONG_LENGTH; i < first; i++) {
      length = (length << Byte.SIZE) | Byte.toUnsignedInt(der.get());
    }
    return length;
  }

  private static byte[] der(int tag, byte[]... parts) {
    int length = Stream.of(parts).mapToInt(part -> part.length).sum();
    ByteArrayOutputStream element = new ByteArrayOutputStream();
    element.write(tag);
    int lengthBytes = (Integer.SIZE - Integer.numberOfLeadingZeros(length | 1) + 7) / Byte.SIZE;
    if (length >= DER_LONG_LENGTH) {
      element.write(DER_LONG_LENGTH + lengthBytes);
    }
    for (int i = lengthBytes - 1; i >= 0; i--) {
      element.write(length >> (i * Byte.SIZE));
    }
    Stream.of(parts).forEach(element::writeBytes);
    return element.toByteArray();
  }

  private static byte[] body(MatchResult block) {
    return Base64.getMimeDecoder().decode(block.group(2));
  }

  /** Returns the blocks whose label ends in these words, or throws if there is none. */
  private static List<MatchResult> blocks(Path file, String label) {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_FILE + 1);
    } catch (IOException e) {
      throw Failure.cannot("read " + file, e);
    }
    if (bytes.length > MAX_FILE) {
      throw new Failure(file + " has more than 4 MiB, so it is no PEM file");
    }
    List<MatchResult> found =
        BLOCK
            .matcher(new String(bytes, StandardCharsets.ISO_8859_1))
            .results()
            .filter(block -> block.group(1).endsWith(label))
            .toList();
    if (found.isEmpty()) {
      throw new Failure(file + " has no PEM block that begins with -----BEGIN " + label + "-----");
    }
    return found;
  }
}
