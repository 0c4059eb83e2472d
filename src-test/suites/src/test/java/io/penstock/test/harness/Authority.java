package io.penstock.test.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A certificate authority that a test makes with {@code openssl}. Nothing of it stays on disk. */
public final class Authority {
  private static final String CONFIGURATION =
      """
      [ca]
      default_ca = own
      [own]
      database = index
      new_certs_dir = .
      rand_serial = yes
      default_md = sha256
      policy = any
      copy_extensions = copy
      [any]
      commonName = supplied
      """;
  private static final String NEW_KEY = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
  private static final DateTimeFormatter DATE =
      DateTimeFormatter.ofPattern("yyMMddHHmmss'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);

  private final String key;
  private final String certificate;

  /** Makes an authority. Its name is one word. */
  public Authority(String name) {
    List<String> made =
        openssl(
            Map.of(),
            "req -x509 "
                + NEW_KEY
                + " -days 30 -subj /CN="
                + name
                + " -keyout key -out certificate");
    key = made.get(0);
    certificate = made.get(1);
  }

  /** Returns its own certificate, in PEM. */
  public String certificate() {
    return certificate;
  }

  /**
   * Issues a certificate for servers and clients, whose holder trusts this authority. Its subject
   * is {@code CN=name}, and it is valid for that name, {@code localhost} and the loopback
   * addresses.
   */
  public Credentials issue(String name) {
    return issue(name, "DNS:" + name + ",DNS:localhost,IP:127.0.0.1,IP:::1");
  }

  /** Issues one for other hosts, such as {@code DNS:db.test,IP:192.0.2.1}. */
  public Credentials issue(String name, String hosts) {
    return issue(name, hosts, -1, 7);
  }

  /** Issues one that is valid between two days, which count from today. */
  public Credentials issue(String name, String hosts, int firstDay, int lastDay) {
    List<String> made =
        openssl(
            Map.of("ca.cnf", CONFIGURATION, "index", "", "ca.key", key, "ca.pem", certificate),
            "req -new %s -subj /CN=%s -addext subjectAltName=%s -keyout key -out request"
                .formatted(NEW_KEY, name, hosts),
            "ca -batch -notext -config ca.cnf -cert ca.pem -keyfile ca.key -in request"
                + " -out certificate -startdate %s -enddate %s"
                    .formatted(day(firstDay), day(lastDay)));
    return new Credentials(made.get(1), made.get(0), certificate);
  }

  private static String day(int fromToday) {
    return DATE.format(Instant.now().plus(Duration.ofDays(fromToday)));
  }

  /** Runs commands in a folder with these files, and returns the key and certificate they made. */
  private static List<String> openssl(Map<String, String> files, String... commands) {
    try {
      Path folder = Files.createTempDirectory("penstock-authority");
      try {
        for (Map.Entry<String, String> file : files.entrySet()) {
          Files.writeString(folder.resolve(file.getKey()), file.getValue());
        }
        for (String arguments : commands) {
          List<String> command =
              new ArrayList<>(List.of("env", "-C", folder.toString(), "openssl"));
          Collections.addAll(command, arguments.split(" "));
          Commands.run(command);
        }
        return List.of(
            Files.readString(folder.resolve("key")),
            Files.readString(folder.resolve("certificate")));
      } finally {
        Commands.run(List.of("rm", "-r", folder.toString()));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
