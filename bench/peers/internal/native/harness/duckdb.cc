// DuckDB, on tables in its own memory, with a thread for each core. Loading them and reading the result are not timed.
//
// Array 0 is text: a line of SQL, and then "TABLE.COLUMN TYPE ROWS BUFFERS" for each column. Array 1 has
// the room in array 2, and gets the number of values put there: the result's rows as doubles, with the
// CRC-32 of each string. The rest are the columns' buffers in Arrow's layout, with any validity bitmap last.
#include <duckdb.h>
#include <sched.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <sstream>

#include "harness.h"

std::string version() { return duckdb_library_version(); }

struct Column {
  std::string name, type;
  size_t rows;
  const char *values, *text, *valid;
};

duckdb_result query(duckdb_connection connection, const std::string& sql) {
  duckdb_result result;
  if (duckdb_query(connection, sql.c_str(), &result) != DuckDBSuccess) fail(duckdb_result_error(&result));
  return result;
}

void execute(duckdb_connection connection, const std::string& sql) {
  duckdb_result result = query(connection, sql);
  duckdb_destroy_result(&result);
}

void fill(duckdb_vector vector, const Column& c, size_t first, size_t count) {
  if (c.text) {
    const int32_t* offsets = reinterpret_cast<const int32_t*>(c.values) + first;
    for (size_t i = 0; i < count; i++) duckdb_vector_assign_string_element_len(vector, i, c.text + offsets[i], offsets[i + 1] - offsets[i]);
  } else {
    const size_t size = c.type == "UTINYINT" ? 1 : c.type == "INTEGER" ? 4 : 8;
    std::memcpy(duckdb_vector_get_data(vector), c.values + first * size, count * size);
  }
  if (c.valid) {
    duckdb_vector_ensure_validity_writable(vector);
    std::memcpy(duckdb_vector_get_validity(vector), c.valid + first / 8, (count + 7) / 8);
  }
}

void load(duckdb_connection connection, const std::string& table, const std::vector<Column>& columns) {
  std::string schema;
  for (const Column& c : columns) schema += (schema.empty() ? "" : ", ") + c.name + " " + c.type;
  execute(connection, "CREATE TABLE " + table + " (" + schema + ")");
  duckdb_appender appender;
  if (duckdb_appender_create(connection, nullptr, table.c_str(), &appender) != DuckDBSuccess) fail("cannot append to " + table);
  std::vector<duckdb_logical_type> types;
  for (size_t j = 0; j < columns.size(); j++) types.push_back(duckdb_appender_column_type(appender, j));
  for (size_t first = 0; first < columns[0].rows; first += duckdb_vector_size()) {
    const size_t count = std::min<size_t>(duckdb_vector_size(), columns[0].rows - first);
    duckdb_data_chunk chunk = duckdb_create_data_chunk(types.data(), types.size());
    for (size_t j = 0; j < columns.size(); j++) fill(duckdb_data_chunk_get_vector(chunk, j), columns[j], first, count);
    duckdb_data_chunk_set_size(chunk, count);
    if (duckdb_append_data_chunk(appender, chunk) != DuckDBSuccess) fail("cannot append to " + table);
    duckdb_destroy_data_chunk(&chunk);
  }
  for (duckdb_logical_type& type : types) duckdb_destroy_logical_type(&type);
  if (duckdb_appender_destroy(&appender) != DuckDBSuccess) fail("cannot finish " + table);
}

uint32_t crc32_of(const char* text, size_t length) {
  uint32_t crc = ~0u;
  for (size_t i = 0; i < length; i++) {
    crc ^= static_cast<uint8_t>(text[i]);
    for (int bit = 0; bit < 8; bit++) crc = (crc >> 1) ^ (crc & 1 ? 0xEDB88320 : 0);
  }
  return ~crc;
}

double as_number(duckdb_type type, void* values, size_t i) {
  switch (type) {
    case DUCKDB_TYPE_UTINYINT: return static_cast<uint8_t*>(values)[i];
    case DUCKDB_TYPE_INTEGER: return static_cast<int32_t*>(values)[i];
    case DUCKDB_TYPE_BIGINT: return static_cast<int64_t*>(values)[i];
    case DUCKDB_TYPE_HUGEINT: return duckdb_hugeint_to_double(static_cast<duckdb_hugeint*>(values)[i]);
    case DUCKDB_TYPE_DOUBLE: return static_cast<double*>(values)[i];
    case DUCKDB_TYPE_VARCHAR: {
      const duckdb_string_t& s = static_cast<duckdb_string_t*>(values)[i];
      return crc32_of(duckdb_string_is_inlined(s) ? s.value.inlined.inlined : s.value.pointer.ptr, s.value.inlined.length);
    }
    default: fail("the result has a column of an unexpected type");
  }
}

size_t read_result(double* answer, size_t room, duckdb_result* result) {
  const size_t width = duckdb_column_count(result);
  size_t length = 0;
  for (size_t k = 0, chunks = duckdb_result_chunk_count(*result); k < chunks; k++) {
    duckdb_data_chunk chunk = duckdb_result_get_chunk(*result, k);
    const size_t rows = duckdb_data_chunk_get_size(chunk);
    if (length + rows * width > room) fail("the result has too many rows");
    for (size_t j = 0; j < width; j++) {
      const duckdb_type type = duckdb_column_type(result, j);
      void* values = duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk, j));
      for (size_t i = 0; i < rows; i++) answer[length + i * width + j] = as_number(type, values, i);
    }
    length += rows * width;
    duckdb_destroy_data_chunk(&chunk);
  }
  return length;
}

Task prepare(const Problem& p) {
  std::istringstream script(p.array<char>(0));
  std::string sql, name;
  std::getline(script, sql);
  std::map<std::string, std::vector<Column>> tables;
  Column c;
  for (size_t next = 3, buffers; script >> name >> c.type >> c.rows >> buffers; next += buffers) {
    const size_t dot = name.find('.'), without_nulls = c.type == "VARCHAR" ? 2 : 1;
    c.name = name.substr(dot + 1);
    c.values = p.array<char>(next);
    c.text = without_nulls == 2 ? p.array<char>(next + 1) : nullptr;
    c.valid = buffers > without_nulls ? p.array<char>(next + without_nulls) : nullptr;
    tables[name.substr(0, dot)].push_back(c);
  }

  duckdb_database database;
  duckdb_connection connection;
  if (duckdb_open(nullptr, &database) != DuckDBSuccess || duckdb_connect(database, &connection) != DuckDBSuccess) fail("cannot open a database");
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) fail("cannot count the cores");
  execute(connection, "SET threads = " + std::to_string(CPU_COUNT(&cores)));
  for (const auto& [table, columns] : tables) load(connection, table, columns);

  const auto result = std::make_shared<duckdb_result>();
  Task task{[=](size_t) { *result = query(connection, sql); }};
  task.after = [=, length = p.array<int64_t>(1), answer = p.array<double>(2)] {
    *length = read_result(answer, *length, result.get());
    duckdb_destroy_result(result.get());
  };
  return task;
}
