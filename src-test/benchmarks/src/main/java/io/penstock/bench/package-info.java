/** The program behind {@code ./bench}: it starts the contestants, and has them take turns. */
@NullMarked
package io.penstock.bench;

import org.jspecify.annotations.NullMarked;
