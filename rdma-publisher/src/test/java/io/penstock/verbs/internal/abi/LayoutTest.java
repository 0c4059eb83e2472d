package io.penstock.verbs.internal.abi;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compares every size, offset and constant of this package with what the C compiler says. */
class LayoutTest {
  @Test
  void everyNumberMatchesTheInstalledHeaders(@TempDir Path folder) throws Exception {
    Map<String, Long> ours = new TreeMap<>();
    for (Class<?> type : classesOfThisPackage()) {
      collect(type, ours);
    }
    assertThat(ours)
        .containsKeys(
            "sizeof(struct ibv_send_wr)",
            "offsetof(struct ibv_context, ops.post_send)",
            "IBV_WC_RETRY_EXC_ERR",
            "RDMA_PS_UDP");

    assertThat(ours).containsExactlyEntriesOf(evaluateInC(ours.keySet(), folder));
  }

  private static List<Class<?>> classesOfThisPackage() throws Exception {
    Path folder = Path.of(Layout.class.getResource("Layout.class").toURI()).getParent();
    List<Class<?>> classes = new ArrayList<>();
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.toList()) {
        String name = file.getFileName().toString().replace(".class", "");
        String qualified = Layout.class.getPackageName() + "." + name;
        classes.add(Class.forName(qualified, false, Layout.class.getClassLoader()));
      }
    }
    return classes;
  }

  private static void collect(Class<?> type, Map<String, Long> into) throws IllegalAccessException {
    if (type.isEnum()) {
      for (Object constant : type.getEnumConstants()) {
        if (isNamedInC(constant.toString())) {
          into.put(constant.toString(), (long) ((Enum<?>) constant).ordinal());
        }
      }
    }
    for (Field field : type.getDeclaredFields()) {
      if (Modifier.isStatic(field.getModifiers()) && field.getType() == int.class) {
        field.setAccessible(true);
        assertThat(into.put(expression(field), (long) field.getInt(null)))
            .as("%s is stated once", field)
            .isNull();
      }
    }
  }

  private static boolean isNamedInC(String name) {
    return name.startsWith("IBV_") || name.startsWith("RDMA_");
  }

  private static String expression(Field field) {
    String name = field.getName();
    if (isNamedInC(name)) {
      return name;
    }
    Layout layout = field.getDeclaringClass().getAnnotation(Layout.class);
    assertThat(layout).as("the struct of %s", field).isNotNull();
    String member = name.toLowerCase(Locale.ROOT).replace("__", ".");
    return name.equals("SIZE")
        ? "sizeof(struct " + layout.value() + ")"
        : "offsetof(struct " + layout.value() + ", " + member + ")";
  }

  private static Map<String, Long> evaluateInC(Set<String> expressions, Path folder)
      throws Exception {
    StringBuilder source =
        new StringBuilder(
            """
            #include <stddef.h>
            #include <stdio.h>
            #include <infiniband/verbs.h>
            #include <rdma/rdma_cma.h>
            int main(void) {
            """);
    for (String expression : expressions) {
      source.append("printf(\"%ld\\n\", (long) ").append(expression).append(");\n");
    }
    Files.writeString(folder.resolve("layout.c"), source.append("}\n"));
    run(folder, "gcc", "-o", "layout", "layout.c");
    Iterator<String> lines = run(folder, folder.resolve("layout").toString()).lines().iterator();
    Map<String, Long> values = new TreeMap<>();
    expressions.forEach(expression -> values.put(expression, Long.valueOf(lines.next())));
    return values;
  }

  private static String run(Path folder, String... command) throws Exception {
    Process process =
        new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(process.waitFor())
        .as("%s (it needs gcc, libibverbs-dev and librdmacm-dev):%n%s", command[0], output)
        .isZero();
    return output;
  }
}
