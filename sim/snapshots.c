#include "sim/snapshots.h"

#include <stdint.h>

#include "base/memory.h"
#include "proto/files/disk.h"

#define SNAPSHOT_NAME "temperature-%05zu.vtu"

enum { CORNERS = 8, VTK_HEXAHEDRON = 12 };

struct cells {
    struct field_cell *at;
    size_t count, capacity;
};

static void collect(void *context, const struct field_cell *cell)
{
    struct cells *cells = context;
    cells->at = make_room(cells->at, &cells->capacity, cells->count + 1, sizeof *cells->at);
    cells->at[cells->count++] = *cell;
}

#define PUT(file, type, ...) fwrite((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), 1, file)

static void put_corners(FILE *file, const struct field_cell *cell, size_t index)
{
    for (int i = 0; i < CORNERS; i++)
        PUT(file, float, (float)(i & 1 ? cell->high_mm : cell->low_mm).x,
            (float)(i & 2 ? cell->high_mm : cell->low_mm).y,
            (float)(i & 4 ? cell->high_mm : cell->low_mm).z);
}

static void put_connectivity(FILE *file, const struct field_cell *cell, size_t index)
{
    static const int round_each_face[CORNERS] = {0, 1, 3, 2, 4, 5, 7, 6};
    for (int i = 0; i < CORNERS; i++)
        PUT(file, int32_t, (int32_t)index * CORNERS + round_each_face[i]);
}

static void put_offset(FILE *file, const struct field_cell *cell, size_t index)
{
    PUT(file, int32_t, ((int32_t)index + 1) * CORNERS);
}

static void put_type(FILE *file, const struct field_cell *cell, size_t index)
{
    PUT(file, uint8_t, VTK_HEXAHEDRON);
}

static void put_temp(FILE *file, const struct field_cell *cell, size_t index)
{
    PUT(file, float, cell->temp_c);
}

static void put_level(FILE *file, const struct field_cell *cell, size_t index)
{
    PUT(file, uint8_t, (uint8_t)cell->level);
}

static const struct array {
    const char *before, *attributes, *after;
    size_t bytes_per_cell;
    void (*put)(FILE *, const struct field_cell *, size_t);
} arrays[] = {
    {"<Points>", "type='Float32' NumberOfComponents='3'", "</Points>", sizeof(float[CORNERS][3]),
     put_corners},
    {"<Cells>", "type='Int32' Name='connectivity'", "", sizeof(int32_t[CORNERS]), put_connectivity},
    {"", "type='Int32' Name='offsets'", "", sizeof(int32_t), put_offset},
    {"", "type='UInt8' Name='types'", "</Cells>", 1, put_type},
    {"<CellData Scalars='temp_c'>", "type='Float32' Name='temp_c'", "", sizeof(float), put_temp},
    {"", "type='UInt8' Name='mesh_level'", "</CellData>", 1, put_level},
};

static void write_grid(FILE *file, const struct cells *cells)
{
    fprintf(file,
            "<?xml version=\"1.0\"?>\n<VTKFile type='UnstructuredGrid' version='1.0' "
            "byte_order='LittleEndian' header_type='UInt64'>\n<UnstructuredGrid>\n"
            "<Piece NumberOfPoints='%zu' NumberOfCells='%zu'>\n",
            cells->count * CORNERS, cells->count);
    size_t offset = 0;
    for (const struct array *array = arrays; array < arrays + COUNT_OF(arrays); array++) {
        fprintf(file, "%s<DataArray %s format='appended' offset='%zu'/>%s\n", array->before,
                array->attributes, offset, array->after);
        offset += sizeof(uint64_t) + cells->count * array->bytes_per_cell;
    }
    fputs("</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_", file);
    for (const struct array *array = arrays; array < arrays + COUNT_OF(arrays); array++) {
        PUT(file, uint64_t, cells->count * array->bytes_per_cell);
        for (size_t i = 0; i < cells->count; i++)
            array->put(file, &cells->at[i], i);
    }
    fputs("\n</AppendedData>\n</VTKFile>\n", file);
}

static void write_list(FILE *file, const struct snapshots *snapshots)
{
    fputs("<?xml version=\"1.0\"?>\n<VTKFile type='Collection' version='0.1'>\n<Collection>\n",
          file);
    for (size_t i = 0; i < snapshots->count; i++)
        fprintf(file, "<DataSet timestep='%.15g' file='" SNAPSHOT_NAME "'/>\n",
                snapshots->times_s[i], i);
    fputs("</Collection>\n</VTKFile>\n", file);
}

bool snapshots_add(struct snapshots *snapshots, const struct field *field, double t_s,
                   struct error *err)
{
    struct cells cells = {0};
    field_visit(field, collect, &cells);
    if (cells.count == 0)
        return true; /* the laser has not yet been lit, so the mesh has no place */

    char *grid_path = allocate_text("%s/" SNAPSHOT_NAME, snapshots->folder, snapshots->count);
    char *list_path = allocate_text("%s/temperature.pvd", snapshots->folder);
    snapshots->times_s = make_room(snapshots->times_s, &snapshots->capacity, snapshots->count + 1,
                                   sizeof *snapshots->times_s);
    snapshots->times_s[snapshots->count++] = t_s;

    struct output_file file;
    bool ok = disk_make_folder(snapshots->folder, err) && output_open(&file, grid_path, err);
    if (ok) {
        write_grid(file.stream, &cells);
        ok = output_close(&file, true, err) && output_open(&file, list_path, err);
    }
    if (ok) {
        write_list(file.stream, snapshots);
        ok = output_close(&file, true, err);
    }
    free(grid_path);
    free(list_path);
    free(cells.at);
    return ok;
}

void snapshots_release(struct snapshots *snapshots)
{
    free(snapshots->times_s);
}
