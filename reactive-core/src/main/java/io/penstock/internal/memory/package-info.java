/** Off-heap memory: who may touch it, and when it is freed. */
@NullMarked
package io.penstock.internal.memory;

import org.jspecify.annotations.NullMarked;
