check: run
	./run
run: src/maths.o src/other.o tests/run.o
	$(CC) $^ -o $@
