# A value for each row and column. The palette is viridis.
# Columns: row, its label, column, its label, value.
# Variables: rows, columns, axis, scale, top (the value of the brightest colour), group (the
# hosts or disks in a column), turned (whether the columns' labels are too long to lie flat).
set yrange [rows - 0.5:-0.5]
set xrange [-0.5:columns - 0.5]
set cbrange [0:top]
set xlabel axis.(group > 1 ? sprintf(' (each column is the greatest of %d)', group) : '')
set cblabel scale
set palette defined (0 '#440154', 1 '#3b528b', 2 '#21918c', 3 '#5ec962', 4 '#fde725')
set style fill solid noborder
set tics scale 0
unset border
if (turned) { set xtics rotate by 45 right }
if (rows < 4) { set cbtics (0, sprintf(top < 100 ? '%.3g' : '%.0f', top) top) }
label_every = ceil(columns / 24.0)
half = columns > 100 ? 0.6 : 0.49

plot data using 3:1:(half):(0.47):5:ytic(2) with boxxyerror fc palette notitle, \
     data every label_every::0::columns - 1 using 3:(-1):xtic(4) with dots notitle, \
     for [i = 1:(columns <= 16)] data using 3:1:(sprintf($5 < 100 ? '%.3g' : '%.0f', $5)):($5 > 0.6 * top ? 0 : 0xffffff) \
         with labels textcolor rgb variable notitle
